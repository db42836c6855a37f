package org.gpuacct.importer;

import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.PastJob;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.schedulers.history.HistoryFile;

/** Counts what an import has met. */
final class ImportCounts {

  private final Set<String> clusters = new TreeSet<>();
  private final Map<String, Set<Integer>> gpus = new TreeMap<>();
  private final Map<HistoryFile.LeftOut, Long> passed = new EnumMap<>(HistoryFile.LeftOut.class);
  private ImportReport stored = ImportReport.NONE;
  private long jobs;
  private long withUsage;
  private long withUnknownShare;
  private long skippedRecords;
  private long skippedLines;
  private int refusedFiles;

  void count(HistoryFile file) {
    Stream.of(HistoryFile.LeftOut.values()).forEach(reason -> count(reason, file.count(reason)));
    countSkipped(file.skipped().count());
    skippedRecords += file.skipped().count();
  }

  void count(HistoryFile.LeftOut reason, long records) {
    passed.merge(reason, records, Long::sum);
  }

  void countSkipped(long lines) {
    skippedLines += lines;
  }

  void countRefusal() {
    refusedFiles++;
  }

  void count(PastJob job) {
    jobs++;
    withUnknownShare += job.hasUnknownShare() ? 1 : 0;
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

  ImportSummary summary(boolean isTrial) {
    return new ImportSummary(
        isTrial,
        List.copyOf(clusters),
        stored.newJobs(),
        stored.completedJobs(),
        stored.knownJobs(),
        stored.liveJobs(),
        withUsage,
        passed.getOrDefault(HistoryFile.LeftOut.NO_GPUS, 0L),
        passed.getOrDefault(HistoryFile.LeftOut.NOT_STARTED, 0L),
        passed.getOrDefault(HistoryFile.LeftOut.NOT_ENDED, 0L),
        List.copyOf(gpus.keySet()),
        gpus.values().stream().mapToInt(Set::size).sum(),
        Math.round(stored.newGpuSeconds() * 1e3) / 1e3,
        Math.round(stored.knownGpuSeconds() * 1e3) / 1e3,
        stored.differingGpuSeconds(),
        stored.joinedJobs(),
        stored.unjoinedJobs(),
        skippedLines,
        refusedFiles,
        passed.getOrDefault(HistoryFile.LeftOut.ELSEWHERE, 0L),
        jobs + skippedRecords + passed.values().stream().mapToLong(count -> count).sum(),
        passed.getOrDefault(HistoryFile.LeftOut.PART, 0L),
        passed.getOrDefault(HistoryFile.LeftOut.GPUS_UNKNOWN, 0L),
        passed.getOrDefault(HistoryFile.LeftOut.START_UNKNOWN, 0L),
        withUnknownShare);
  }
}
