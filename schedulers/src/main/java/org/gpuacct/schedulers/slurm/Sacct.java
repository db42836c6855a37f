package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Suspension;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.RecordedUsage;
import org.jspecify.annotations.Nullable;

/**
 * Turns sacct's records into past jobs. A record is a map from its fields' names, in lower case.
 */
final class Sacct {
  static final String HOW_TO_GET_ONE =
      "make one with `SLURM_TIME_FORMAT=%s sacct -aXDP -S 2026-01-01 -o JobID,JobIDRaw,Cluster,User,Account,Partition,State,Submit,Eligible,Start,End,Suspended,ExitCode,NodeList,AllocTRES,AdminComment,JobName`";

  private static final Pattern ID =
      Pattern.compile("\\d{1,10}(?:[_+](?:\\d{1,10}|\\[[^\\]]*\\]?))?(\\.[\\w+]+)?");
  private static final Pattern ROUNDED_ID = Pattern.compile("\\d([.,]\\d+)?[Ee]\\+\\d+");
  private static final Pattern STEP = Pattern.compile("\\d\\.(?:[a-z]+|\\d+)\\b(?![.:])");
  private static final List<String> GPUS =
      List.of("gres/gpu=", "gres/gpu:", "gres/shard", "gres/mps");
  private static final Pattern TRES = Pattern.compile("(?:[\\w/:.-]++=[\\w.:+-]*+,?)*+");
  private static final Pattern NO_TIME = Pattern.compile("(?i)|unknown|none|0");
  private static final Pattern MEMORY =
      Pattern.compile("gres/gpumem=(\\d{1,15}(?:\\.\\d{1,9})?)([KMGT]?)");

  private final HistoryFile file;
  private final PastGpus pastGpus;
  private final boolean isJson;
  private String previousLabel = "";

  /** A job's steps follow it, and may tell its memory. */
  private Consumer<@Nullable Double> unfinished = _ -> {};

  private @Nullable Double stepsPeakMib;

  /** The rows that may be parts of a job that was resized, in whatever order the file has them. */
  private final List<Row> parts = new ArrayList<>();

  private record Row(
      JobFacts facts,
      boolean isResized,
      List<PastJob.Place> places,
      List<PastJob.Gpus> gpus,
      String comment,
      @Nullable Double peakMib,
      long line) {}

  private Sacct(HistoryFile file) {
    this.file = file;
    pastGpus = new PastGpus(file);
    isJson = file.input().isJson();
  }

  static void read(HistoryFile file) {
    Sacct sacct = new Sacct(file);
    if (sacct.isJson) {
      JsonRecords.eachIn(file, "jobs", job -> SacctJson.records(job).forEach(sacct::add));
    } else {
      file.refuseIfTooLong(
          line ->
              GPUS.stream().anyMatch(line::contains)
                  && !(line.indexOf('.') >= 0 && STEP.matcher(line).find()));
      new SacctText(file, sacct::add).read();
    }
    sacct.finish();
    sacct.joinParts();
    file.require("what sacct prints", HOW_TO_GET_ONE);
    if (file.count(HistoryFile.LeftOut.NO_GPUS) > 0
        && file.jobs().isEmpty()
        && file.count(HistoryFile.LeftOut.NOT_ENDED) == 0) {
      file.note(
          "no job in it held a GPU; Slurm records that only where AccountingStorageTRES lists gres/gpu");
    }
  }

  /** Throws before it keeps anything, so that a line can be tried in several ways. */
  private void add(Map<String, String> record) {
    UnaryOperator<String> field = name -> record.getOrDefault(name, "");
    String label = record.getOrDefault("jobid", field.apply("jobidraw"));
    if (ROUNDED_ID.matcher(label).matches()) {
      throw new BadLine("a spreadsheet has rounded its JobID; import the file as sacct wrote it");
    }
    Matcher id = ID.matcher(label);
    if (!id.matches()
        || !TRES.matcher(field.apply("alloctres")).matches()
        || !field.apply("state").matches("(?i)[a-z_]*( by \\d+)?")
        || !field.apply("jobidraw").matches("|\\d+(\\.[\\w+]+)?")) {
      throw new BadLine("its cells do not fit the header");
    }
    List<Long> startsMs = timesMs(field.apply("start"));
    List<Long> endsMs = timesMs(field.apply("end"));
    // A spreadsheet makes a number of step 0's id.
    if (id.group(1) != null || (label.equals(previousLabel) && field.apply("user").isEmpty())) {
      addStep(
          field.apply("tresusageinmax"),
          field.apply("tresusageinave") + field.apply("tresusageintot"));
      return;
    }
    JobState state =
        JobTable.state(field.apply("state").toUpperCase(Locale.ROOT)).orElse(JobState.ENDED);
    if (startsMs.isEmpty()
        || field.apply("state").equalsIgnoreCase("PENDING")
        || ((state == JobState.CANCELLED || state == JobState.REQUEUED)
            && startsMs.equals(endsMs))) {
      file.pass(HistoryFile.LeftOut.NOT_STARTED);
      return;
    }
    TimeRange run = endsMs.isEmpty() || !state.isOver() ? null : run(startsMs, endsMs, field);
    long startMs = run == null ? startsMs.getFirst() : run.startMs();
    List<Long> submitsMs = timesMs(field.apply("submit"));
    Long submitMs =
        submitsMs.stream()
            .filter(ms -> ms <= startMs)
            .reduce(Math::max)
            .orElse(submitsMs.isEmpty() ? null : submitsMs.getFirst());
    boolean isResized = Resizes.isResized(field.apply("state"));
    String tres = field.apply("alloctres");
    boolean hasGpus = PastGpus.areIn(tres);
    String doubt = whyGpusAreUnknown(tres, field);
    if (doubt != null) {
      file.pass(HistoryFile.LeftOut.GPUS_UNKNOWN, doubt);
      return;
    }
    String cluster = hasGpus ? file.options().cluster().apply(field.apply("cluster")) : "";
    List<String> nodes = hasGpus ? nodes(field.apply("nodelist")) : List.of();
    List<PastJob.Gpus> kinds = hasGpus ? pastGpus.of(tres, cluster, nodes) : List.of();
    int gpus =
        Math.max(
            kinds.stream().mapToInt(PastJob.Gpus::count).sum(),
            Resizes.gpuCount(tres, isResized ? nodes.size() : 0));
    // Parts are not the cards that a log knows.
    int gpusOnEach =
        kinds.stream().anyMatch(some -> some.share() < 1)
            ? PastJob.Place.SOME
            : nodes.size() == 1 ? gpus : 0;
    List<PastJob.Place> places =
        nodes.stream().map(node -> new PastJob.Place(node, gpusOnEach, List.of())).toList();
    Attempt attempt =
        new Attempt(
            new AttemptKey(cluster, record.getOrDefault("jobidraw", label), null, submitMs),
            label,
            JobTable.parent(label),
            JobTable.user(field.apply("user"), record.getOrDefault("uid", field.apply("user"))),
            JobTable.named(field.apply("account")),
            JobTable.named(field.apply("partition")),
            gpus,
            places.size());
    JobFacts facts =
        new JobFacts(
                attempt, field.apply("jobname"), state, startMs, run == null ? null : run.endMs())
            .suspended(suspension(field))
            .exited(JobTable.exitCode(field.apply("exitcode")))
            .eligible(
                timesMs(field.apply("eligible")).stream()
                    .filter(ms -> ms <= startMs)
                    .reduce(Math::max)
                    .orElse(null));
    String comment = field.apply("admincomment");
    long line = file.lines().number();
    previousLabel = label;
    finish();
    unfinished =
        peakMib -> {
          Row row = new Row(facts, isResized, places, kinds, comment, peakMib, line);
          if (gpus > 0 && (isResized || Resizes.mayFollowOne(submitMs, startMs))) {
            parts.add(row);
          } else {
            keep(row);
          }
        };
  }

  /** The nodes that a job gave back may have run others, so its joined rows have no place. */
  private void joinParts() {
    Resizes.chain(
            parts,
            Row::facts,
            Row::isResized,
            (joined, last) -> {
              file.pass(HistoryFile.LeftOut.PART);
              return new Row(
                  joined,
                  last.isResized(),
                  List.of(),
                  last.gpus(),
                  last.comment(),
                  null,
                  last.line());
            })
        .forEach(this::keep);
  }

  private void keep(Row row) {
    JobFacts facts = row.facts();
    if (row.isResized()) {
      file.pass(HistoryFile.LeftOut.NOT_ENDED);
      return;
    }
    long lengthMs = requireNonNullElse(facts.endMs(), facts.startMs()) - facts.startMs();
    RecordedUsage recorded =
        CommentFigures.read(row.comment(), facts.meanGpuCount() * lengthMs / 1e3);
    try {
      // A task's memory is that of all its GPUs together.
      file.add(
          withPossibleSubmit(facts),
          row.places(),
          recorded.orMemoryPeak(facts.attempt().gpuCount() == 1 ? row.peakMib() : null),
          PastGpus.fitted(row.gpus(), facts.attempt().gpuCount()));
    } catch (BadLine e) {
      file.skipped().add(row.line(), e, "job " + facts.attempt().label());
    }
  }

  private static JobFacts withPossibleSubmit(JobFacts facts) {
    Attempt attempt = facts.attempt();
    AttemptKey key = attempt.key();
    return key.submitMs() == null || key.submitMs() <= facts.startMs()
        ? facts
        : facts.of(attempt.withKey(new AttemptKey(key.cluster(), key.rawId(), null, null)));
  }

  private void addStep(String highest, String others) {
    // In JSON they stand inside their job's record.
    if (!isJson) {
      file.pass(HistoryFile.LeftOut.PART);
    }
    Matcher memory = MEMORY.matcher(highest);
    double mib =
        memory.find()
            ? Double.parseDouble(memory.group(1))
                * Math.pow(1024, " KMGT".indexOf(memory.group(2)) - 2)
            : 0;
    if (mib > 0) {
      stepsPeakMib = Math.max(mib, requireNonNullElse(stepsPeakMib, 0.0));
    }
    if ((highest + others).contains("gres/gpuutil")) {
      file.note("Slurm's gres/gpuutil is a peak or a last reading, not a mean, and was left out");
    }
  }

  private void finish() {
    unfinished.accept(stepsPeakMib);
    unfinished = _ -> {};
    stepsPeakMib = null;
  }

  /** Where the clocks were set back, a time can mean two instants. The job's length tells which. */
  private TimeRange run(List<Long> startsMs, List<Long> endsMs, UnaryOperator<String> field) {
    Long elapsedMs = elapsedMs(field);
    List<TimeRange> runs =
        startsMs.stream()
            .flatMap(
                start ->
                    endsMs.stream()
                        .filter(end -> end >= start)
                        .map(end -> new TimeRange(start, end)))
            .toList();
    if (runs.size() > 1 && elapsedMs == null) {
      file.note(
          "a job began or ended in the hour that came twice, and its shorter length was taken; the field ElapsedRaw settles that");
    }
    return runs.stream()
        .min(
            Comparator.comparingLong(
                run -> Math.abs(run.lengthMs() - requireNonNullElse(elapsedMs, 0L))))
        .orElseThrow(() -> new BadLine("it ends before it starts"));
  }

  private static List<String> nodes(String list) {
    try {
      return Ranges.names(list);
    } catch (Failure tooMany) {
      throw new BadLine("its NodeList is too long to be true");
    }
  }

  private List<Long> timesMs(String cell) {
    if (NO_TIME.matcher(cell).matches()) {
      return List.of();
    }
    List<Long> meaningsMs = file.timestamps().meaningsOfCellMs(cell);
    if (meaningsMs.isEmpty()) {
      throw new BadLine("'" + Units.shortened(cell, 30) + "' is no date and time");
    }
    return meaningsMs;
  }

  private static @Nullable Long elapsedMs(UnaryOperator<String> field) {
    Long seconds = KeyValues.number(field.apply("elapsedraw"));
    return seconds == null ? JobTable.spanMs(field.apply("elapsed")) : Long.valueOf(seconds * 1000);
  }

  /** The JSON has seconds. */
  private static @Nullable Suspension suspension(UnaryOperator<String> field) {
    Long seconds = KeyValues.number(field.apply("suspended"));
    Long ms =
        seconds == null ? JobTable.spanMs(field.apply("suspended")) : Long.valueOf(seconds * 1000);
    return ms == null ? null : Suspension.of(ms);
  }

  private static @Nullable String whyGpusAreUnknown(String tres, UnaryOperator<String> field) {
    if (tres.isEmpty() || tres.endsWith("+")) {
      return "a job that ran has "
          + (tres.isEmpty() ? "an empty AllocTRES" : "an AllocTRES that is cut short")
          + ", so its GPUs are unknown; "
          + HOW_TO_GET_ONE;
    }
    return !PastGpus.areIn(tres)
            && Stream.of("allocgres", "reqgres", "reqtres").map(field).anyMatch(Tres::asksForGpus)
        ? "a job asked for GPUs and its AllocTRES has none; Slurm records them only where AccountingStorageTRES lists gres/gpu"
        : null;
  }
}
