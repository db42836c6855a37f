package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.store.AttemptDraft;
import org.gpuacct.server.store.AttemptTable;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.HostTable;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.PhaseTable;
import org.gpuacct.server.store.Tables;

/**
 * Stores the new batches of a group of shipments. Each kind of thing in them takes a few statements
 * for the whole group.
 */
record BatchIngest(Tables tables, AdviceSettings advice, long nowMs, long finalAfterMs) {
  /** A batch that is new, and the node that it came from. */
  private record Sent(NodeTable.Node node, Batch batch) {
    GpuTable.Key key(Gpu gpu, int lane) {
      return GpuTable.Key.of(node.id(), gpu, lane);
    }

    Stream<Batch.Series> series() {
      return batch.series().stream().filter(series -> !series.samples().isEmpty());
    }
  }

  void add(List<Arrival> arrivals) {
    Set<Batch> fresh =
        tables
            .batches()
            .take(arrivals.stream().flatMap(arrival -> arrival.batches().stream()).toList());
    List<Sent> all =
        arrivals.stream()
            .flatMap(
                arrival ->
                    arrival.batches().stream()
                        .filter(fresh::contains)
                        .map(batch -> new Sent(arrival.claim().node(), batch)))
            .toList();
    Map<GpuTable.Key, GpuTable.Known> gpus = tables.gpus().put(gpusOf(all));
    addAllocations(all, gpus);
    SampleIngest samples = new SampleIngest(tables, advice);
    for (Sent sent : all) {
      sent.series()
          .forEach(
              series ->
                  samples.add(
                      sent.node().id(),
                      requireNonNull(gpus.get(sent.key(series.gpu(), series.lane()))),
                      series.samples()));
    }
    samples.save();
    addHostSamples(all.stream().flatMap(sent -> sent.batch().hosts().stream()).toList());
    addMarks(all.stream().flatMap(sent -> sent.batch().marks().stream()).toList());
    for (Sent sent : all) {
      sent.batch()
          .unassigned()
          .forEach(
              use ->
                  tables
                      .unassigned()
                      .put(use, requireNonNull(gpus.get(sent.key(use.gpu(), 0))).id()));
      sent.batch().notices().forEach(notice -> tables.tell(notice, nowMs));
      sent.batch().faults().forEach(fault -> add(fault, sent.node()));
    }
  }

  /** GPUs from samples come last, so that their description wins. */
  private static List<GpuTable.Told> gpusOf(List<Sent> all) {
    List<GpuTable.Told> told = new ArrayList<>();
    for (Sent sent : all) {
      for (Allocation one : sent.batch().allocations()) {
        if (one.gpu() != null) {
          told.add(new GpuTable.Told(sent.key(one.gpu(), one.portion().lane()), one.gpu(), null));
        }
      }
      sent.batch()
          .unassigned()
          .forEach(use -> told.add(new GpuTable.Told(sent.key(use.gpu(), 0), use.gpu(), null)));
    }
    for (Sent sent : all) {
      sent.series()
          .forEach(
              series ->
                  told.add(
                      new GpuTable.Told(
                          sent.key(series.gpu(), series.lane()),
                          series.gpu(),
                          series.samples().getLast().get(Metric.MEMORY_TOTAL_BYTES))));
    }
    return told;
  }

  private void addAllocations(List<Sent> all, Map<GpuTable.Key, GpuTable.Known> gpus) {
    AttemptOutcomes outcomes =
        new AttemptOutcomes(
            tables,
            all.stream()
                .flatMap(sent -> sent.batch().allocations().stream())
                .map(told -> JobId.of(told.attempt().key()))
                .toList(),
            nowMs,
            finalAfterMs);
    AttemptMatcher matcher = new AttemptMatcher(outcomes);
    Set<AttemptDraft> anchored = new LinkedHashSet<>();
    Set<AttemptDraft> told = new LinkedHashSet<>();
    for (int i = 0; i < all.size(); i++) {
      Sent sent = all.get(i);
      for (Allocation one : sent.batch().allocations()) {
        AttemptDraft attempt = matcher.of(one);
        if (attempt.isImported) {
          // The agent's backlog came after the import, and counts for more.
          outcomes.drafts.removeImport(attempt);
        }
        Long gpuId =
            one.gpu() == null
                ? null
                : Long.valueOf(
                    requireNonNull(gpus.get(sent.key(one.gpu(), one.portion().lane()))).id());
        if (AllocationMerger.merge(attempt, one, gpuId) && attempt.id() != 0) {
          anchored.add(attempt);
        }
        told.add(attempt);
      }
      // After each shipment, so that the result does not depend on who shares its commit.
      if (i + 1 == all.size() || all.get(i + 1).node().id() != sent.node().id()) {
        told.forEach(outcomes::update);
        told.clear();
      }
    }
    outcomes.save();
    tables.pauses().anchor(anchored.stream().map(AttemptDraft::id).toList(), nowMs);
  }

  private void addHostSamples(List<HostSample> samples) {
    tables
        .hosts()
        .add(
            tables
                .attempts()
                .runsAt(
                    samples.stream()
                        .map(one -> new AttemptTable.Moment(one.key(), one.node(), one.endMs()))
                        .toList())
                .entrySet()
                .stream()
                .map(run -> new HostTable.Taken(run.getValue(), samples.get(run.getKey())))
                .toList());
  }

  private void addMarks(List<Batch.Mark> marks) {
    List<PhaseTable.Told> told = new ArrayList<>();
    tables
        .attempts()
        .runsAt(
            marks.stream()
                .map(
                    one ->
                        new AttemptTable.Moment(
                            one.phase().key(), one.node(), one.phase().startMs() + 1))
                .toList())
        .forEach(
            (place, attemptId) -> {
              Phase phase = marks.get(place).phase();
              told.add(
                  new PhaseTable.Told(
                      attemptId, Phase.mark(phase.key(), phase.name(), phase.startMs())));
            });
    tables.phases().put(told);
  }

  /** A hot GPU is throttled again and again, which is worth a list and no mail. */
  private void add(GpuFault fault, NodeTable.Node node) {
    tables.faults().put(node.id(), fault);
    if (fault.isNew() && fault.isHardware() && fault.kind() != GpuFault.Kind.THROTTLED) {
      Gpu gpu = fault.gpu();
      tables.tell(
          new AdminNotice(
              "A GPU of " + node.name() + " has a fault",
              "Check the GPUs of "
                  + node.name()
                  + ", and drain it if need be.\n\n"
                  + (gpu == null ? "" : gpu.card() + " (" + gpu.uuid() + "): ")
                  + fault.text()
                  + ".\n\n`gpuacct faults` lists this and later faults, with the jobs that they hit."),
          nowMs);
    }
  }
}
