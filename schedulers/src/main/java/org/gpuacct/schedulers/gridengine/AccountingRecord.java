package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.RecordedUsage;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One line of the accounting file. */
record AccountingRecord(List<String> cells) {
  /** Those of the oldest releases. Later ones add more. */
  static final int FIELDS = 43;

  static final String NONE = "NONE";

  private static final Pattern LIMIT =
      Pattern.compile("(?i)(?:(\\d*):(\\d*):)?(\\d+(?:\\.\\d+)?)([kmgt]?)");

  /** By the name that it has in JSON, and its position among the colons. */
  enum Field {
    QNAME(0),
    HOSTNAME(1),
    OWNER(3),
    JOB_NAME(4),
    JOB_NUMBER(5),
    SUBMISSION_TIME(8),
    START_TIME(9),
    END_TIME(10),
    FAILED(11),
    EXIT_STATUS(12),
    RU_NSWAP(23),
    RU_MSGSND(26),
    RU_MSGRCV(27),
    PROJECT(31),
    SLOTS(34),
    TASK_NUMBER(35),
    CATEGORY(39),
    PE_TASKID(41),
    MAXVMEM(42);

    final int position;

    Field(int position) {
      this.position = position;
    }
  }

  /** Empty for a comment, and for a line with too few fields. */
  static Optional<AccountingRecord> of(String line) {
    if (line.startsWith("{")) {
      JsonNode job = JsonRecords.parse(line);
      return Optional.of(
          ofNamed(
              field -> {
                JsonNode value = job.findPath(field.name().toLowerCase(Locale.ROOT));
                return value.isValueNode() && !value.isNull() ? value.asString("") : null;
              }));
    }
    // A spreadsheet has put its own separator where the colons were.
    return Stream.of(":", "\t", ";", ",")
        .filter(_ -> !line.startsWith("#"))
        .flatMap(separator -> AccountingCells.of(line, separator).stream())
        .findFirst()
        .map(AccountingRecord::new);
  }

  static AccountingRecord ofNamed(Function<Field, @Nullable String> values) {
    List<String> cells = new ArrayList<>(Collections.nCopies(FIELDS, NONE));
    for (Field field : Field.values()) {
      cells.set(field.position, requireNonNullElse(values.apply(field), NONE));
    }
    return new AccountingRecord(cells);
  }

  String get(Field field) {
    return cells.get(field.position);
  }

  boolean hasStarted() {
    return timeMs(Field.START_TIME) > 0;
  }

  /** A task of `qrsh -inherit` has a record of its own, and is part of its job's run. */
  boolean isParallelTask() {
    return !get(Field.PE_TASKID).equals(NONE);
  }

  int slots() {
    return KeyValues.count(get(Field.SLOTS));
  }

  /** The record names only the first host, so a request for each host counts once. */
  int gpuCount(GpuComplex complex) {
    return complex.count(request(complex.name()), slots(), 1, true);
  }

  private @Nullable String request(String name) {
    Matcher request =
        Pattern.compile("(?:^| )-l (?:\\S*,)?" + Pattern.quote(name) + "=([^, (]+)")
            .matcher(get(Field.CATEGORY));
    return request.find() ? request.group(1) : null;
  }

  /** Empty unless it is of a whole run that held GPUs. */
  Optional<JobFacts> run(String cluster, GpuComplex complex) {
    int gpus = isParallelTask() || !hasStarted() ? 0 : gpuCount(complex);
    if (gpus == 0) {
      return Optional.empty();
    }
    long startMs = timeMs(Field.START_TIME);
    return Optional.of(
        new JobFacts(
                GridEngine.attempt(
                    cluster,
                    GridEngine.id(get(Field.JOB_NUMBER), get(Field.TASK_NUMBER)),
                    get(Field.OWNER),
                    get(Field.PROJECT),
                    get(Field.QNAME),
                    gpus),
                get(Field.JOB_NAME),
                state(),
                startMs,
                Math.max(startMs, timeMs(Field.END_TIME)))
            .exited(KeyValues.exitCode(get(Field.EXIT_STATUS)))
            .submitted(timeMs(Field.SUBMISSION_TIME))
            .on(List.of(PastJob.shortName(get(Field.HOSTNAME)))));
  }

  /**
   * There is no state, only the step that failed and the exit status. `qdel` kills with signal 9.
   */
  private JobState state() {
    String exitStatus = get(Field.EXIT_STATUS);
    return switch (get(Field.FAILED)) {
      case "0" -> exitStatus.equals("0") ? JobState.COMPLETED : JobState.FAILED;
      case "24", "25" -> JobState.REQUEUED;
      case "37" ->
          limitReached()
              .orElse(
                  request("h_rt") == null && request("h_vmem") == null
                      ? JobState.TIMEOUT
                      : JobState.FAILED);
      case "100" ->
          limitReached().orElse(exitStatus.equals("137") ? JobState.CANCELLED : JobState.FAILED);
      default -> JobState.FAILED;
    };
  }

  /** By those that the job asked for, where a signal ended it. */
  private Optional<JobState> limitReached() {
    double seconds = (timeMs(Field.END_TIME) - timeMs(Field.START_TIME)) / 1e3;
    double bytes = requireNonNullElse(RecordedUsage.number(get(Field.MAXVMEM)), 0.0);
    if (Stream.of("h_rt", "s_rt").anyMatch(name -> seconds >= limit(request(name)))) {
      return Optional.of(JobState.TIMEOUT);
    }
    return Stream.of("h_vmem", "s_vmem").anyMatch(name -> bytes >= limit(request(name)) * slots())
        ? Optional.of(JobState.OUT_OF_MEMORY)
        : Optional.empty();
  }

  /** Reads one such as 3600, 1:00:00 or 4G. A small letter counts in thousands. */
  private static double limit(@Nullable String text) {
    Matcher parts = LIMIT.matcher(requireNonNullElse(text, ""));
    if (!parts.matches()) {
      return Double.POSITIVE_INFINITY;
    }
    String unit = parts.group(4);
    return (KeyValues.count(parts.group(1)) * 3600.0
            + KeyValues.count(parts.group(2)) * 60.0
            + Double.parseDouble(parts.group(3)))
        * Math.pow(
            unit.matches("[kmgt]") ? 1000 : 1024, " kmgt".indexOf(unit.toLowerCase(Locale.ROOT)));
  }

  /**
   * Open Cluster Scheduler writes microseconds, Univa's releases milliseconds, and the others
   * seconds.
   */
  private long timeMs(Field field) {
    String cell = get(field);
    return requireNonNullElse(
            KeyValues.number(cell.length() == 16 ? cell.substring(0, 13) : cell), 0L)
        * (cell.length() > 11 ? 1 : 1000);
  }
}
