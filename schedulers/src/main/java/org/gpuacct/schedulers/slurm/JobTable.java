package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Suspension;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/**
 * The columns that gpuacct asks of squeue and sacct, and how to read them.
 *
 * <p>A job's name is printed raw, newlines and separators included. So it comes last, and each
 * record starts with a time that carries a secret: Slurm takes the format of times from the
 * environment, where no other user can see it.
 */
final class JobTable {
  private static final List<String> SHARED =
      List.of(
          "submit",
          "rawId",
          "label",
          "state",
          "start",
          "end",
          "uid",
          "user",
          "nodes",
          "nodeList",
          "tres",
          "span",
          "eligible");
  private static final List<String> QUEUE_ONLY =
      List.of(
          "run",
          "perNode",
          "perJob",
          "perTask",
          "perSocket",
          "tasks",
          "batch",
          "requeue",
          "cores",
          "qos",
          "sharing");
  private static final List<String> LAST = List.of("account", "partition", "name");

  /** Even for a parser, sacct cuts a time to its column's width. */
  static final String SACCT_FORMAT =
      "Submit%40,JobIDRaw,JobID,State,Start%40,End%40,UID,User,NNodes,NodeList,AllocTRES,Suspended%20,Eligible%40,ExitCode,Account,Partition,JobName";

  static final String COMMENT_FORMAT = "Submit%40,JobIDRaw,JobID,State,";
  static final String STEP_FORMAT = "Start%40,JobIDRaw,End%40,NodeList,JobName";

  private static final Pattern PART = Pattern.compile("(\\d+)[_+]\\d+");

  /** Fewer digits would be a time that was cut off. */
  private static final Pattern SECONDS = Pattern.compile("\\d{10}");

  private static final Pattern EXIT = Pattern.compile("(\\d{1,3}):(\\d{1,3})");
  private static final Pattern STEP = Pattern.compile("(\\d+)\\.(\\d+(?:\\+\\d+)?)");
  private static final String NOBODY_UID = "65534";
  private static final Pattern SPAN =
      Pattern.compile("(?:(\\d{1,4})-)?(?:(\\d{1,6}):)?(\\d{1,2}):(\\d\\d)");

  /** One comment field of an accounting record. */
  record Comment(
      long submitMs, String rawId, String label, JobState state, boolean isResized, String text) {}

  private record Row(JobFacts facts, boolean isResized) {}

  private final String cluster;
  private final String secret;
  private final long askedMs = Clocks.SYSTEM.wallMs();

  private final boolean hasExclusiveColumn;

  /** Until squeue got that column, a job's OverSubscribe was NO only if it had its nodes whole. */
  JobTable(String cluster, String secret, boolean hasExclusiveColumn) {
    this.hasExclusiveColumn = hasExclusiveColumn;
    this.cluster = cluster;
    this.secret = secret;
  }

  String squeueFormat() {
    return "SubmitTime:|,JobID:|,JobArrayID:|,State:|,StartTime:|,EndTime:|,UserID:|,UserName:|,NumNodes:|,NodeList:|,tres-alloc:|,TimeUsed:|,EligibleTime:|,"
        + "RestartCnt:|,tres-per-node:|,tres-per-job:|,tres-per-task:|,tres-per-socket:|,NumTasks:|,"
        + "BatchFlag:|,Requeue:|,NumCPUs:|,QOS:|,"
        + (hasExclusiveColumn ? "Exclusive" : "OverSubscribe")
        + ":|,Account:|,Partition:|,Name:|";
  }

  String timeFormat() {
    return secret + "%s";
  }

  List<JobFacts> fromSqueue(String output) {
    return parse(output, Stream.of(SHARED, QUEUE_ONLY, LAST).flatMap(List::stream).toList())
        .stream()
        .map(Row::facts)
        .filter(JobTable::isWhole)
        .toList();
  }

  /**
   * Reads {@code sacct --parsable}, which ends each record with a separator as squeue's format
   * does. A run whose RESIZING rows were not asked for is the part after them.
   */
  List<JobFacts> fromSacct(String output) {
    return Resizes.chain(
            parse(output, Stream.of(SHARED, List.of("exit"), LAST).flatMap(List::stream).toList()),
            Row::facts,
            Row::isResized,
            (joined, last) -> new Row(joined, last.isResized()))
        .stream()
        .filter(row -> !row.isResized())
        .map(Row::facts)
        .toList();
  }

  /** A job that waits to run again still has the start of the run before. */
  static boolean isWhole(JobFacts job) {
    return job.startMs() >= requireNonNull(job.attempt().key().submitMs());
  }

  /**
   * Slurm calls a user with no passwd entry nobody, and the kernel's peer credentials by number.
   */
  static String user(String name, String uid) {
    return name.isEmpty() || (name.equals("nobody") && !uid.equals(NOBODY_UID)) ? uid : name;
  }

  /**
   * Reads sacct's {@link #COMMENT_FORMAT} and one comment field. A job that waits reads as running.
   */
  List<Comment> comments(String output) {
    return records(output, 5).stream()
        .map(
            cells ->
                new Comment(
                    requireNonNullElse(timeMs(cells[0]), 0L),
                    cells[1],
                    cells[2],
                    state(cells[3]).orElse(JobState.RUNNING),
                    Resizes.isResized(cells[3]),
                    cells[4]))
        .toList();
  }

  /**
   * Reads sacct's {@link #STEP_FORMAT}, and keeps the numbered steps of these runs. The others are
   * the script and Slurm's own.
   */
  List<Phase> steps(String output, List<JobFacts> runs) {
    Map<String, List<JobFacts>> byId =
        runs.stream().collect(Collectors.groupingBy(run -> run.attempt().key().rawId()));
    List<Phase> steps = new ArrayList<>();
    for (String[] cells : records(output, 5)) {
      Matcher step = STEP.matcher(cells[1]);
      Long startMs = timeMs(cells[0]);
      if (step.matches() && startMs != null) {
        byId.getOrDefault(step.group(1), List.of()).stream()
            .filter(
                run -> run.startMs() <= startMs && (run.endMs() == null || startMs <= run.endMs()))
            .forEach(
                run ->
                    steps.add(
                        new Phase(
                            run.attempt().key(),
                            step.group(2),
                            cells[4],
                            startMs,
                            timeMs(cells[2]),
                            Ranges.names(cells[3]))));
      }
    }
    return steps;
  }

  private List<Row> parse(String output, List<String> columns) {
    return records(output, columns.size()).stream()
        .flatMap(
            cells ->
                row(column -> columns.contains(column) ? cells[columns.indexOf(column)] : "")
                    .stream())
        .toList();
  }

  private List<String[]> records(String output, int columnCount) {
    return Stream.of(("\n" + output).split("\n" + secret, -1))
        .skip(1)
        .map(
            text -> text.substring(0, Math.max(0, text.lastIndexOf('|'))).split("\\|", columnCount))
        .filter(cells -> cells.length == columnCount)
        .toList();
  }

  /** Empty for a job that has not started, which has held nothing. */
  private Optional<Row> row(UnaryOperator<String> row) {
    boolean isResized = Resizes.isResized(row.apply("state"));
    Optional<JobState> state = isResized ? Optional.of(JobState.ENDED) : state(row.apply("state"));
    Long submitMs = timeMs(row.apply("submit"));
    Long startMs = timeMs(row.apply("start"));
    if (state.isEmpty() || submitMs == null || startMs == null || row.apply("tres").isEmpty()) {

      return Optional.empty();
    }
    Long endMs =
        state.get().isOver() ? requireNonNullElse(timeMs(row.apply("end")), startMs) : null;
    String label = row.apply("label");

    int nodes = KeyValues.count(row.apply("nodes"));
    List<String> names = Ranges.names(row.apply("nodeList"));
    int gpus = Resizes.gpuCount(row.apply("tres"), isResized ? names.size() : 0);
    if (gpus == 0) {
      // By default Slurm does not track GPUs among the allocated resources.
      gpus =
          Math.max(
              Tres.requestedGpus(row.apply("perJob")),
              Math.max(
                  Tres.requestedGpus(row.apply("perNode")) * nodes,
                  Tres.requestedGpus(row.apply("perTask")) * KeyValues.count(row.apply("tasks"))));
    }
    Integer run = row.apply("run").isEmpty() ? null : KeyValues.count(row.apply("run"));
    Attempt attempt =
        new Attempt(
            new AttemptKey(cluster, row.apply("rawId"), run, submitMs),
            label,
            parent(label),
            user(row.apply("user"), row.apply("uid")),
            named(row.apply("account")),
            named(row.apply("partition")),
            gpus,
            nodes);
    return Optional.of(
        new Row(
            new JobFacts(attempt, row.apply("name"), state.get(), startMs, endMs)
                .with(traits(row))
                .on(names)
                .suspended(suspension(row, startMs))
                .exited(exitCode(row.apply("exit")))
                .eligible(timeMs(row.apply("eligible"))),
            isResized));
  }

  /** sacct tells the suspended time, and squeue the rest, by a clock that it reads after ours. */
  private @Nullable Suspension suspension(UnaryOperator<String> row, long startMs) {
    Long spanMs = spanMs(row.apply("span"));
    if (spanMs == null) {
      return null;
    }
    long untilMs =
        Math.min(askedMs - askedMs % 1000, requireNonNullElse(timeMs(row.apply("end")), askedMs));
    boolean isSuspended = state(row.apply("state")).filter(JobState.SUSPENDED::equals).isPresent();
    return Suspension.of(
        row.apply("run").isEmpty()
            ? spanMs
            : (isSuspended ? askedMs - askedMs % 1000 : untilMs) - startMs - spanMs);
  }

  /** Reads a status and a signal, such as 1:0. */
  static @Nullable Integer exitCode(String cell) {
    Matcher exit = EXIT.matcher(cell);
    if (!exit.matches()) {
      return null;
    }
    int signal = Integer.parseInt(exit.group(2));
    return signal == 0 ? Integer.parseInt(exit.group(1)) : 128 + signal;
  }

  /** Reads one such as 1-02:03:04 or 3:04. */
  static @Nullable Long spanMs(String cell) {
    Matcher span = SPAN.matcher(cell);
    return span.matches()
        ? Long.valueOf(
            1000
                * (KeyValues.count(span.group(1)) * 86_400L
                    + KeyValues.count(span.group(2)) * 3_600L
                    + KeyValues.count(span.group(3)) * 60L
                    + KeyValues.count(span.group(4))))
        : null;
  }

  /** Of an array's task or a heterogeneous job's part. */
  static @Nullable String parent(String label) {
    Matcher part = PART.matcher(label);
    return part.matches() ? part.group(1) : null;
  }

  /** Slurm requeues a heterogeneous job whole, and cancels it whole through its first part. */
  private @Nullable JobTraits traits(UnaryOperator<String> row) {
    if (row.apply("batch").isEmpty()) {
      return null;
    }
    boolean isBatch = KeyValues.count(row.apply("batch")) > 0;
    JobTraits traits =
        JobTraits.of(
            named(row.apply("qos")),
            !isBatch,
            KeyValues.count(row.apply("cores")),
            isBatch && row.apply("requeue").equals("1"));
    // No column shows a request by --ntasks-per-gpu, but only whole nodes bring GPUs unasked.
    if (row.apply("sharing").matches(hasExclusiveColumn ? "NODE|TOPO" : "NO|TOPO")
        && Stream.of("perNode", "perJob", "perTask", "perSocket")
            .map(row)
            .noneMatch(Tres::asksForGpus)) {
      traits = traits.withoutGpuRequest();
    }
    return row.apply("label").contains("+") ? traits.inseparable() : traits;
  }

  static Optional<JobState> state(String text) {
    return Optional.ofNullable(
        switch (text.split(" ", 2)[0]) {
          case "RUNNING", "COMPLETING", "CONFIGURING", "SIGNALING", "STAGE_OUT" -> JobState.RUNNING;
          case "SUSPENDED", "STOPPED" -> JobState.SUSPENDED;
          case "COMPLETED" -> JobState.COMPLETED;
          case "FAILED" -> JobState.FAILED;
          case "CANCELLED" -> JobState.CANCELLED;
          case "TIMEOUT", "DEADLINE" -> JobState.TIMEOUT;
          case "OUT_OF_MEMORY" -> JobState.OUT_OF_MEMORY;
          case "NODE_FAIL", "BOOT_FAIL" -> JobState.NODE_FAIL;
          case "PREEMPTED" -> JobState.PREEMPTED;
          case "REQUEUED" -> JobState.REQUEUED;
          default -> null;
        });
  }

  private @Nullable Long timeMs(String cell) {
    String seconds = cell.replace(secret, "");
    return SECONDS.matcher(seconds).matches() ? Long.parseLong(seconds) * 1000 : null;
  }

  static @Nullable String named(String cell) {
    return cell.isEmpty() || cell.equals("(null)") ? null : cell;
  }
}
