package org.gpuacct.server.history;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.Sample;
import org.gpuacct.core.format.Batch;
import org.gpuacct.core.format.Parcel;
import org.gpuacct.core.report.ImportReport;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Adds a GPU's samples for the times that have none yet. */
record PastSamples(Tables tables) {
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
        gpuId(tables.nodes().heard(ImportTable.realm(cluster), node, null, 0), series.gpu());
    long fromMs = samples.getFirst().startMs();
    long toMs = samples.getLast().endMs();
    List<Sample> fresh = outside(samples, tables.chunks().list(gpuId, fromMs, toMs));
    if (!fresh.isEmpty()) {
      tables.chunks().append(gpuId, fresh);
      tables.chunks().seal(gpuId);
      tables.imports().setWaiting(cluster, node, fromMs, toMs);
    }
    return new ImportReport(0, 0, 0, 0, seconds(fresh), seconds(samples) - seconds(fresh), 0, 0);
  }

  /** One source may know a card by its UUID, and another only by its index. */
  private long gpuId(long nodeId, Gpu gpu) {
    List<NodeTable.Card> cards = tables.nodes().gpus(nodeId);
    List<NodeTable.Card> inItsPlace =
        cards.stream().filter(card -> card.gpuIndex() == gpu.index()).toList();
    if (inItsPlace.size() == 1
        && cards.stream().noneMatch(card -> card.uuid().equals(gpu.uuid()))) {
      NodeTable.Card card = inItsPlace.getFirst();
      if (gpu.uuid().startsWith(Parcel.UNNAMED)) {
        return card.id();
      }
      if (card.uuid().startsWith(Parcel.UNNAMED)) {
        tables.imports().rename(card.id(), gpu);
      }
    }
    return tables.nodes().gpuId(nodeId, gpu, 0);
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
