package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.PastJob;
import org.gpuacct.schedulers.Pairs;

/** One line of the accounting file. */
record AccountingRecord(List<String> cells) {
  /** Those of the oldest releases. Later ones add more. */
  static final int FIELDS = 43;

  static final String NONE = "NONE";

  /** By the name that it has in JSON, and its position among the colons. */
  enum Field {
    QNAME(0),
    HOSTNAME(1),
    OWNER(3),
    JOB_NAME(4),
    JOB_NUMBER(5),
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
    PE_TASKID(41);

    final int position;

    Field(int position) {
      this.position = position;
    }
  }

  /** Empty for a comment, and for a line with too few fields. */
  static Optional<AccountingRecord> of(String line) {
    List<String> cells = List.of(line.split(":", -1));
    return cells.size() < FIELDS || line.startsWith("#")
        ? Optional.empty()
        : Optional.of(new AccountingRecord(cells));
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
    return Pairs.count(get(Field.SLOTS));
  }

  int gpuCount(GpuComplex complex) {
    Matcher request =
        Pattern.compile("(?:^| )-l (?:\\S*,)?" + Pattern.quote(complex.name()) + "=([^, ]+)")
            .matcher(get(Field.CATEGORY));
    return complex.count(request.find() ? request.group(1) : null, slots());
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
      case "37" -> JobState.TIMEOUT;
      case "100" -> exitStatus.equals("137") ? JobState.CANCELLED : JobState.FAILED;
      default -> JobState.FAILED;
    };
  }

  /**
   * Open Cluster Scheduler writes microseconds, Univa's releases milliseconds, and the others
   * seconds.
   */
  private long timeMs(Field field) {
    String cell = get(field);
    return requireNonNullElse(Pairs.number(cell.length() == 16 ? cell.substring(0, 13) : cell), 0L)
        * (cell.length() > 11 ? 1 : 1000);
  }
}
