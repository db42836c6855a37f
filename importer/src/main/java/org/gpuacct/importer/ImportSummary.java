package org.gpuacct.importer;

import java.util.List;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Format;

/**
 * What an import has done. Its components, in snake case, are the fields of {@code import --format
 * json}.
 */
public record ImportSummary(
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
    int refusedFiles,
    long jobsElsewhere,
    long records,
    long partsOfJobs,
    long jobsWithUnknownGpus,
    long jobsWithUnknownStart,
    long jobsWithUnknownShare) {
  private static final int NAMES_SHOWN = 8;

  public String render(Format format) {
    return format.render(
        this, ImportSummary.class, List.of(this), () -> jobLines() + sampleLines());
  }

  private String jobLines() {
    return line("Cluster", names(clusters))
        + line("Records", records == 0 ? "" : records + " read")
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
            "Shares",
            jobsWithUnknownShare == 0
                ? ""
                : "unknown for " + jobsWithUnknownShare + " of the jobs, whose time is in no total")
        + line(
            "Left out",
            (more(jobsWithoutGpus, "without GPUs")
                    + more(jobsNotStarted, "never started")
                    + more(jobsNotEnded, "not ended")
                    + more(jobsElsewhere, "run in another pool")
                    + more(jobsWithUnknownGpus, "whose GPUs are unknown")
                    + more(jobsWithUnknownStart, "whose start is unknown")
                    + more(
                        partsOfJobs,
                        partsOfJobs == 1 ? "that is part of another" : "that are parts of others"))
                .replaceFirst("^, ", ""));
  }

  private String sampleLines() {
    return line(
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
                        : ", of which " + Units.gpuTime(differingGpuSeconds) + " read otherwise"))
        + line("GPUs", gpuCount == 0 ? "" : gpuCount + ", on " + names(nodes))
        + line("Joined", joined())
        + line(
            "Unread",
            (more(skippedLines, skippedLines == 1 ? "line" : "lines")
                    + more(refusedFiles, refusedFiles == 1 ? "file" : "files"))
                .replaceFirst("^, ", ""))
        + (dryRun ? "This was a dry run: nothing was stored, or joined to jobs.\n" : "");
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
        : label + " ".repeat(10 - label.length()) + Units.printable(text) + "\n";
  }
}
