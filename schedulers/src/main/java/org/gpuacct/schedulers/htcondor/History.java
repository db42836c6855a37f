package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.Recorded;
import org.jspecify.annotations.Nullable;

/** The ads of a history file or of condor_history, with {@code -long} or {@code -json}. */
final class History {
  private static final Pattern ATTRIBUTE = Pattern.compile("\\s*(\\w+)\\s*=\\s*(.*)");
  private static final Pattern UUID = Pattern.compile("(?:GPU|MIG)-\\p{XDigit}{8}[\\p{XDigit}-]*");
  private static final int MAX_ATTRIBUTES = 100_000;

  private final HistoryFile file;
  private final Map<String, String> ad = new HashMap<>();

  /** A history file has a banner after each ad, and an editor may have put empty lines anywhere. */
  private final boolean hasBanners;

  private History(HistoryFile file) {
    this.file = file;
    hasBanners = file.input().head().lines().anyMatch(line -> line.startsWith("***"));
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
                        value.isValueNode() && !value.isNull() ? value.asString("") : ""));
            history.finishAd();
          });
    } else if (EventLog.isOne(file)) {
      EventLog.read(file);
    } else {
      file.eachLine(history::add);
      history.finishLastAd();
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
  static Recorded recorded(
      int gpus, @Nullable Double mean, @Nullable Double measuredSeconds, @Nullable Double peakMib) {
    boolean isFloor =
        measuredSeconds == null
            && requireNonNullElse(mean, 0.0) == 0
            && requireNonNullElse(peakMib, 0.0) == 0;
    return isFloor
        ? Recorded.NONE
        : new Recorded(mean == null ? null : 100 * mean / gpus, measuredSeconds, peakMib, null);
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
      file.lines().skip(file.lines().number(), Failure.reason(e));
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
    if (Stream.of("clusterid", "procid", "jobstatus")
        .anyMatch(name -> Pairs.number(job.apply(name)) == null)) {
      throw new BadLine("the ad that ends there has no ClusterId, ProcId or JobStatus");
    }
    Map<String, String> row = JobAd.rowOf(job);
    row.compute("User", (_, user) -> requireNonNull(user).isEmpty() ? job.apply("owner") : user);
    // A node's history does not say when the status was entered.
    long startSeconds = requireNonNullElse(Pairs.number(job.apply("jobcurrentstartdate")), 0L);
    long completedSeconds = requireNonNullElse(Pairs.number(job.apply("completiondate")), 0L);
    Double ranSeconds =
        Recorded.number(
            job.apply(
                job.apply("lastremotewallclocktime").isEmpty()
                    ? "remotewallclocktime"
                    : "lastremotewallclocktime"));
    if (completedSeconds >= startSeconds) {
      row.put("EnteredCurrentStatus", String.valueOf(completedSeconds));
    } else if (ranSeconds != null && ranSeconds > 0) {
      // It may have been held for weeks before it was removed.
      row.compute(
          "EnteredCurrentStatus",
          (_, left) ->
              String.valueOf(
                  Math.min(
                      requireNonNullElse(Pairs.number(left), 0L),
                      startSeconds + Math.round(ranSeconds))));
    }
    JobAd whole = new JobAd(row);
    Optional<JobFacts> run = whole.latestRun("");
    if (run.isEmpty() || run.get().attempt().gpuCount() == 0) {
      file.pass(run.isEmpty() ? HistoryFile.Passed.NOT_STARTED : HistoryFile.Passed.NO_GPUS);
      return;
    }
    // A node's own history has only what ran there.
    if (whole.ranAway() && job.apply("remotehost").isEmpty()) {
      file.pass(HistoryFile.Passed.ELSEWHERE);
      return;
    }
    JobFacts facts = whole.latestRun(file.options().cluster().apply("")).orElseThrow();
    int gpus = facts.attempt().gpuCount();
    if (Pairs.count(job.apply("numshadowstarts")) > 1 && job.apply("remotehost").isEmpty()) {
      file.note(
          "an access point's history has only a job's last run; each node's startd_history has the others");
    }
    file.add(
        facts,
        places(
            job.apply(job.apply("lastremotehost").isEmpty() ? "remotehost" : "lastremotehost"),
            gpus,
            job.apply("assignedgpus")),
        recorded(
            gpus,
            Recorded.number(
                job.apply(
                    job.apply("gpusaverageusage").isEmpty() ? "gpususage" : "gpusaverageusage")),
            Recorded.number(job.apply("gpusmeasuredsecondsusage")),
            Recorded.number(job.apply("gpusmemoryusage"))));
  }
}
