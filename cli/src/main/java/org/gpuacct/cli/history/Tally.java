package org.gpuacct.cli.history;

import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.Json;
import org.gpuacct.core.Metric;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.ImportReport;
import org.gpuacct.core.report.Units;
import org.gpuacct.schedulers.history.HistoryFile;

/** Counts what an import has met, and words its closing summary. */
public final class Tally {
  private static final int NAMES_SHOWN = 8;

  /** Its components, in snake case, are the fields of {@code import --format json}. */
  public record Summary(
      boolean dryRun,
      List<String> clusters,
      long newJobs,
      long completedJobs,
      long knownJobs,
      long liveJobs,
      long jobsWithRecordedUsage,
      long jobsWithoutGpus,
      long jobsNotStarted,
      long jobsNotEnded,
      List<String> nodes,
      int gpuCount,
      double newGpuSeconds,
      double knownGpuSeconds,
      double differingGpuSeconds,
      long joinedJobs,
      long unjoinedJobs,
      long skippedLines,
      int refusedFiles) {

    public String render(Format format) {
      return switch (format) {
        case JSON -> Json.write(this);
        case CSV -> Json.csv(this, List.of(this));
        case TABLE ->
            line("Cluster", names(clusters))
                + line(
                    "Jobs",
                    gpuCount > 0
                        ? ""
                        : newJobs
                            + " new"
                            + more(completedJobs, "completed")
                            + more(knownJobs, "imported before")
                            + more(liveJobs, "left as gpuacct recorded them"))
                + line(
                    "Usage",
                    newJobs + completedJobs + knownJobs + liveJobs == 0
                        ? ""
                        : jobsWithRecordedUsage + " of the records have a utilization")
                + line(
                    "Left out",
                    (more(jobsWithoutGpus, "without GPUs")
                            + more(jobsNotStarted, "never started")
                            + more(jobsNotEnded, "not ended"))
                        .replaceFirst("^, ", ""))
                + line(
                    "Samples",
                    gpuCount == 0
                        ? ""
                        : Units.gpuTime(newGpuSeconds)
                            + " new"
                            + (knownGpuSeconds == 0
                                ? ""
                                : ", " + Units.gpuTime(knownGpuSeconds) + " imported before")
                            + (differingGpuSeconds == 0
                                ? ""
                                : ", of which "
                                    + Units.gpuTime(differingGpuSeconds)
                                    + " read otherwise"))
                + line("GPUs", gpuCount == 0 ? "" : gpuCount + ", on " + names(nodes))
                + line("Joined", joined())
                + line(
                    "Unread",
                    (more(skippedLines, skippedLines == 1 ? "line" : "lines")
                            + more(refusedFiles, refusedFiles == 1 ? "file" : "files"))
                        .replaceFirst("^, ", ""))
                + (dryRun ? "This was a dry run: nothing was stored, or joined to jobs.\n" : "");
      };
    }

    private String joined() {
      if (joinedJobs + unjoinedJobs == 0) {
        return dryRun || newGpuSeconds == 0
            ? ""
            : "no imported job ran on these nodes then; the jobs may be imported later";
      }
      return Units.count(joinedJobs, "job")
          + " got samples"
          + (unjoinedJobs == 0
              ? ""
              : "; "
                  + unjoinedJobs
                  + " did not, since nothing tells which of a node's GPUs they had");
    }

    private static String more(long count, String words) {
      return count == 0 ? "" : ", " + count + " " + words;
    }

    private static String names(List<String> all) {
      return String.join(", ", all.subList(0, Math.min(all.size(), NAMES_SHOWN)))
          + more(Math.max(0, all.size() - NAMES_SHOWN), "more");
    }

    private static String line(String label, String text) {
      return text.isEmpty()
          ? ""
          : label + " ".repeat(10 - label.length()) + Log.printable(text) + "\n";
    }
  }

  private final Set<String> clusters = new TreeSet<>();
  private final Map<String, Set<Integer>> gpus = new TreeMap<>();
  private final Map<HistoryFile.Passed, Long> passed = new EnumMap<>(HistoryFile.Passed.class);
  private ImportReport stored = ImportReport.NONE;
  private long withUsage;
  private long skippedLines;
  private int refusedFiles;

  public void count(HistoryFile file) {
    Stream.of(HistoryFile.Passed.values())
        .forEach(reason -> passed.merge(reason, file.count(reason), Long::sum));
    countSkipped(file.lines().skippedCount());
  }

  public void countSkipped(long lines) {
    skippedLines += lines;
  }

  public void countRefusal() {
    refusedFiles++;
  }

  void count(PastJob job) {
    clusters.add(job.facts().attempt().key().cluster());
    withUsage += job.recorded().has(Metric.UTILIZATION_PERMILLE) ? 1 : 0;
  }

  void count(String cluster, String node, int index) {
    clusters.add(cluster);
    gpus.computeIfAbsent(node, _ -> new HashSet<>()).add(index);
  }

  void add(ImportReport more) {
    stored = stored.plus(more);
  }

  Summary summary(boolean isTrial) {
    return new Summary(
        isTrial,
        List.copyOf(clusters),
        stored.newJobs(),
        stored.completedJobs(),
        stored.knownJobs(),
        stored.liveJobs(),
        withUsage,
        passed.getOrDefault(HistoryFile.Passed.NO_GPUS, 0L),
        passed.getOrDefault(HistoryFile.Passed.NOT_STARTED, 0L),
        passed.getOrDefault(HistoryFile.Passed.NOT_ENDED, 0L),
        List.copyOf(gpus.keySet()),
        gpus.values().stream().mapToInt(Set::size).sum(),
        Math.round(stored.newGpuSeconds() * 1e3) / 1e3,
        Math.round(stored.knownGpuSeconds() * 1e3) / 1e3,
        stored.differingGpuSeconds(),
        stored.joinedJobs(),
        stored.unjoinedJobs(),
        skippedLines,
        refusedFiles);
  }
}
