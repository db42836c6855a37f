package org.gpuacct.server.imports;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Adds a GPU's samples for the times that have none yet. */
record PastSamples(Tables tables) {
  private static final long HOUR_MS = 3_600_000;

  /** Two monitors of one GPU look at other moments, so only their means over a while must agree. */
  private static final long SHORTEST_COMPARED_MS = 10 * 60_000;

  private static final double MOST_POINTS_APART = 25;

  ImportReport add(String cluster, String node, Batch.Series series) {
    List<Sample> samples =
        series.samples().stream()
            .filter(sample -> sample.durationMs() > 0)
            .sorted(Comparator.comparingLong(Sample::startMs))
            .toList();
    if (samples.isEmpty()) {
      return ImportReport.NONE;
    }
    tables.clusters().add(cluster);
    long gpuId =
        gpuId(
            tables
                .nodes()
                .put(List.of(new NodeTable.Name(ImportTable.realm(cluster), node, null)), 0)
                .getFirst()
                .id(),
            series.gpu());
    long fromMs = samples.getFirst().startMs();
    long toMs = samples.getLast().endMs();
    List<Sample> stored = tables.chunks().list(gpuId, fromMs, toMs);
    List<Sample> fresh = outside(samples, stored);
    if (!fresh.isEmpty()) {
      tables.chunks().addSealed(Map.of(gpuId, fresh));
      tables.imports().setWaiting(cluster, node, fromMs, toMs);
    }
    return ImportReport.ofSamples(
        seconds(fresh),
        seconds(samples) - seconds(fresh),
        differingSeconds(outside(samples, fresh), outside(stored, outside(stored, samples))),
        tables.imports().isStray(cluster, node) ? seconds(samples) : 0);
  }

  /** Takes two runs of samples over the same times. */
  private static double differingSeconds(List<Sample> some, List<Sample> others) {
    Map<Long, Usage> theirs = byHour(others);
    long ms = 0;
    for (Map.Entry<Long, Usage> hour : byHour(some).entrySet()) {
      Usage other = theirs.getOrDefault(hour.getKey(), Usage.NONE);
      long sharedMs = Math.min(hour.getValue().measuredMs(), other.measuredMs());
      if (sharedMs >= SHORTEST_COMPARED_MS
          && Math.abs(
                  requireNonNull(hour.getValue().utilizationPct())
                      - requireNonNull(other.utilizationPct()))
              > MOST_POINTS_APART) {
        ms += sharedMs;
      }
    }
    return ms / 1e3;
  }

  private static Map<Long, Usage> byHour(List<Sample> samples) {
    return samples.stream()
        .collect(Collectors.toMap(sample -> sample.startMs() / HOUR_MS, Usage::of, Usage::plus));
  }

  /** One source may know a card by its UUID, and another only by its index. */
  private long gpuId(long nodeId, Gpu gpu) {
    List<GpuTable.Card> cards = tables.gpus().of(nodeId);
    List<GpuTable.Card> inItsPlace =
        cards.stream().filter(card -> card.gpuIndex() == gpu.index()).toList();
    if (inItsPlace.size() == 1
        && cards.stream().noneMatch(card -> card.uuid().equals(gpu.uuid()))) {
      GpuTable.Card card = inItsPlace.getFirst();
      if (gpu.uuid().startsWith(ImportBatch.UNNAMED)) {
        return card.id();
      }
      if (card.uuid().startsWith(ImportBatch.UNNAMED)) {
        tables.imports().rename(card.id(), gpu);
      }
    }
    GpuTable.Key key = GpuTable.Key.of(nodeId, gpu, 0);
    return requireNonNull(tables.gpus().put(List.of(new GpuTable.Told(key, gpu, null))).get(key))
        .id();
  }

  /** The parts of samples that no stored one covers, nor an earlier one of their own. */
  private static List<Sample> outside(List<Sample> samples, List<Sample> stored) {
    List<Sample> parts = new ArrayList<>();
    Deque<Sample> ahead = new ArrayDeque<>(stored);
    long coveredMs = Long.MIN_VALUE;
    for (Sample sample : samples) {
      while (!ahead.isEmpty() && ahead.getFirst().startMs() < sample.endMs()) {
        Sample next = ahead.removeFirst();
        parts.addAll(Sample.within(List.of(sample), coveredMs, next.startMs()));
        coveredMs = Math.max(coveredMs, next.endMs());
      }
      parts.addAll(Sample.within(List.of(sample), coveredMs, Long.MAX_VALUE));
      coveredMs = Math.max(coveredMs, sample.endMs());
    }
    return parts;
  }

  private static double seconds(List<Sample> samples) {
    return samples.stream().mapToLong(Sample::durationMs).sum() / 1e3;
  }
}
