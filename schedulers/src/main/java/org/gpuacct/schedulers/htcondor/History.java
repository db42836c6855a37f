package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.RecordedUsage;
import org.jspecify.annotations.Nullable;

/** The ads of a history file or of condor_history, with {@code -long} or {@code -json}. */
final class History {
  private static final Pattern ATTRIBUTE = Pattern.compile("\\s*(\\w+)\\s*=\\s*(.*)");
  private static final Pattern UUID = Pattern.compile("(?:GPU|MIG)-\\p{XDigit}{8}[\\p{XDigit}-]*");
  private static final String REQUEST = "RequestGpus = ";
  private static final int MAX_ATTRIBUTES = 100_000;

  private final HistoryFile file;
  private final Map<String, String> ad = new HashMap<>();

  /** A history file has a banner after each ad, and an editor may have put empty lines anywhere. */
  private final boolean hasBanners;

  private long earlierRuns;
  private double earlierGpuSeconds;

  private History(HistoryFile file) {
    this.file = file;
    hasBanners = file.input().head().lines().anyMatch(line -> line.matches("\"?\\*\\*\\*.*"));
  }

  static void read(HistoryFile file) {
    History history = new History(file);
    if (file.input().isJson()) {
      JsonRecords.each(
          file,
          job -> {
            job.forEachEntry(
                (name, value) ->
                    history.ad.put(
                        name.toLowerCase(Locale.ROOT),
                        value.isNull()
                            ? ""
                            : value.isValueNode() ? value.asString("") : value.toString()));
            history.finishAd();
          });
    } else if (EventLog.isOne(file)) {
      EventLog.read(file);
    } else {
      file.refuseIfTooLong(
          line ->
              line.regionMatches(true, 0, REQUEST, 0, REQUEST.length()) && !line.endsWith(" 0"));
      file.eachPlainLine(history::add);
      history.finishLastAd();
    }
    if (history.earlierRuns > 0) {
      file.note(
          "an access point's history has only a job's last run, so it lacks up to "
              + Units.count(history.earlierRuns, "earlier run")
              + " with "
              + Units.gpuTime(history.earlierGpuSeconds)
              + "; import each node's startd_history, or what `condor_history -epochs -long` prints");
    }
    file.require(
        "a history of HTCondor's",
        "give the file that `condor_config_val HISTORY` names, or what `condor_history -long` prints");
  }

  /**
   * An ad names GPUs by the starts of their UUIDs. A name such as CUDA0 is no index that a log has.
   */
  static List<PastJob.Place> places(String slotOrHost, int gpus, String assigned) {
    return slotOrHost.isEmpty()
        ? List.of()
        : List.of(
            new PastJob.Place(
                slotOrHost.replaceFirst(".*@", ""),
                gpus,
                UUID.matcher(assigned).results().map(MatchResult::group).toList()));
  }

  /**
   * The mean counts in GPUs. Two zeros are what a site's floor leaves where nothing was measured.
   */
  static RecordedUsage recorded(
      int gpus, @Nullable Double mean, @Nullable Double measuredSeconds, @Nullable Double peakMib) {
    boolean isFloor =
        measuredSeconds == null
            && requireNonNullElse(mean, 0.0) == 0
            && requireNonNullElse(peakMib, 0.0) == 0;
    return isFloor
        ? RecordedUsage.NONE
        : new RecordedUsage(
            mean == null ? null : 100 * mean / gpus, measuredSeconds, peakMib, null);
  }

  private void add(String line) {
    Matcher attribute = ATTRIBUTE.matcher(line.stripTrailing());
    if (attribute.matches() && ad.size() < MAX_ATTRIBUTES) {
      String value = attribute.group(2);
      boolean isText = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
      ad.put(
          attribute.group(1).toLowerCase(Locale.ROOT),
          isText
              ? value.substring(1, value.length() - 1).replace("\\\"", "\"")
              : value.equals("undefined") ? "" : value);
    } else if (line.startsWith("***") || (line.isBlank() && !hasBanners)) {
      finishAd();
    } else if (!line.isBlank() && !line.startsWith("-- ")) {
      throw new BadLine("it is no attribute");
    }
  }

  private void finishLastAd() {
    try {
      if (hasBanners && !ad.isEmpty()) {
        throw new BadLine("the ad that ends there is cut off");
      }
      finishAd();
    } catch (BadLine e) {
      file.skipped().add(file.lines().number(), Failure.reason(e));
    }
  }

  private void finishAd() {
    Map<String, String> whole = new HashMap<>(ad);
    ad.clear();
    if (!whole.isEmpty()) {
      add(name -> whole.getOrDefault(name, ""));
    }
  }

  private void add(UnaryOperator<String> job) {
    if (!job.apply("epochadtype").matches("|EPOCH")) {
      file.pass(HistoryFile.LeftOut.PART);
      return;
    }
    if (Stream.of("clusterid", "procid", "jobstatus")
        .anyMatch(name -> KeyValues.number(job.apply(name)) == null)) {
      throw new BadLine("the ad that ends there has no ClusterId, ProcId or JobStatus");
    }
    OptionalInt count = gpuCount(job);
    int nodes =
        job.apply("jobuniverse").equals("11")
            ? Math.max(1, KeyValues.count(job.apply("minhosts")))
            : 1;
    int gpus = (int) Math.min(1_000_000, (long) count.orElse(0) * nodes);
    JobAd whole = new JobAd(row(job, gpus));
    if (whole.latestRun("").isEmpty()) {
      file.pass(HistoryFile.LeftOut.NOT_STARTED);
    } else if (count.isEmpty()) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "some ads have an expression for RequestGPUs and do not say what it came to; each node's startd_history does");
    } else if (gpus == 0) {
      file.pass(HistoryFile.LeftOut.NO_GPUS);
    } else if (whole.ranAway() && job.apply("remotehost").isEmpty()) {
      // A node's own history has only what ran there.
      file.pass(HistoryFile.LeftOut.ELSEWHERE);
    } else {
      JobFacts facts = whole.latestRun(file.options().cluster().apply("")).orElseThrow();
      file.add(
          facts,
          places(
              first(job, "lastremotehost", "remotehost"),
              nodes > 1 ? PastJob.Place.SOME : gpus,
              job.apply("assignedgpus")),
          nodes > 1
              ? RecordedUsage.NONE
              : recorded(
                  gpus,
                  RecordedUsage.number(first(job, "gpusaverageusage", "gpususage")),
                  RecordedUsage.number(job.apply("gpusmeasuredsecondsusage")),
                  RecordedUsage.number(job.apply("gpusmemoryusage"))),
          List.of());
      countEarlierRuns(job, facts);
    }
  }

  /** What it got counts before what it asked for. Empty where there is only an expression. */
  private static OptionalInt gpuCount(UnaryOperator<String> job) {
    long assigned =
        Stream.of(job.apply("assignedgpus").split(",", -1))
            .filter(name -> name.matches("(?s).*\\w.*"))
            .count();
    String request = first(job, "requestgpus", "request_gpus");
    return Stream.of(
            job.apply("gpusprovisioned"),
            assigned == 0 ? "" : String.valueOf(assigned),
            request.replaceAll("^/Expr\\(|\\)/$", "").replaceAll("^[( ]+|[) ]+$", ""),
            request.isEmpty() ? "0" : job.apply("machineattrgpus0"))
        .flatMap(text -> Stream.ofNullable(RecordedUsage.number(text)))
        .mapToInt(number -> (int) Math.min(1e6, Math.ceil(number)))
        .findFirst();
  }

  /** The row that a query would have given when its latest run had just ended. */
  private static Map<String, String> row(UnaryOperator<String> job, int gpus) {
    Map<String, String> row = JobAd.rowOf(job, gpus);
    String start = first(job, "jobcurrentstartdate", "joblaststartdate", "jobstartdate");
    row.put("User", first(job, "user", "owner"));
    row.put("JobCurrentStartDate", start);
    // A node's history does not say when the status was entered.
    long startSeconds = requireNonNullElse(KeyValues.number(start), 0L);
    long completedSeconds = requireNonNullElse(KeyValues.number(job.apply("completiondate")), 0L);
    Double ranSeconds =
        RecordedUsage.number(first(job, "lastremotewallclocktime", "remotewallclocktime"));
    if (!job.apply("epochwritedate").isEmpty()) {
      // The shadow writes it as the run ends, before the status changes.
      row.put("JobStatus", job.apply("exitcode").isEmpty() ? "1" : "4");
      row.put("EnteredCurrentStatus", job.apply("epochwritedate"));
    } else if (completedSeconds >= startSeconds) {
      row.put("EnteredCurrentStatus", String.valueOf(completedSeconds));
    } else if (ranSeconds != null && ranSeconds > 0) {
      // It may have been held for weeks before it was removed.
      long ranUntilSeconds = startSeconds + Math.round(ranSeconds);
      long leftSeconds =
          requireNonNullElse(KeyValues.number(job.apply("enteredcurrentstatus")), 0L);
      row.put(
          "EnteredCurrentStatus",
          String.valueOf(
              leftSeconds > startSeconds
                  ? Math.min(leftSeconds, ranUntilSeconds)
                  : ranUntilSeconds));
    }
    return row;
  }

  private void countEarlierRuns(UnaryOperator<String> job, JobFacts last) {
    int runs = KeyValues.count(job.apply("numshadowstarts"));
    Long endMs = last.endMs();
    if (runs > 1 && endMs != null && first(job, "remotehost", "epochwritedate").isEmpty()) {
      double allSeconds =
          requireNonNullElse(RecordedUsage.number(job.apply("remotewallclocktime")), 0.0);
      earlierRuns += runs - 1;
      earlierGpuSeconds +=
          last.attempt().gpuCount() * Math.max(0, allSeconds - (endMs - last.startMs()) / 1e3);
    }
  }

  /** The first of some attributes that it has. */
  private static String first(UnaryOperator<String> job, String... names) {
    return Stream.of(names).map(job).filter(value -> !value.isEmpty()).findFirst().orElse("");
  }
}
