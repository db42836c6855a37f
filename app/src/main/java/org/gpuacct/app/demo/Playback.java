package org.gpuacct.app.demo;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.agent.ledger.Ledger;
import org.gpuacct.agent.ledger.Reconciler;
import org.gpuacct.agent.ledger.SchedulerQueries;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;

/** A node's past, played through the agent's own sampler and ledger on a clock that runs fast. */
final class Playback {
  /** Longer than a live agent's, so that a week takes a second. */
  private static final long INTERVAL_MS = Timetable.MINUTE_MS;

  private static final int LOOKS_PER_BATCH = 2_000;

  private final Timetable timetable;
  private final String node;
  private final ServerClient server;
  private final Clocks present;
  private final ManualClocks clocks;
  private final SimulatedGpus gpus;
  private final Sampler sampler;
  private final Reconciler reconciler;
  private final Map<Gpu, List<Sample>> samples = new LinkedHashMap<>();
  private final List<Allocation> allocations = new ArrayList<>();
  private final List<Batch.Mark> marks = new ArrayList<>();
  private final String spoolId = Secrets.hex(12);
  private long sequence;

  Playback(Timetable timetable, String node, ServerClient server, Clocks present) {
    this.present = present;
    this.timetable = timetable;
    this.node = node;
    this.server = server;
    clocks = new ManualClocks(timetable.startMs() - INTERVAL_MS);
    gpus = timetable.gpusOf(node, INTERVAL_MS, clocks);
    Timeline timeline = new Timeline(clocks);
    sampler = new Sampler(timeline, INTERVAL_MS);
    List<Reading> first = gpus.read();
    sampler.add(first);
    KnownGpus knownGpus = new KnownGpus();
    knownGpus.note(first);
    reconciler =
        new Reconciler(
            new Ledger(List.of(node), timeline, knownGpus, allocations::addAll, _ -> {}),
            new SchedulerQueries(new SimulatedScheduler(timetable, node, clocks), knownGpus),
            timeline);
  }

  /** Plays up to a time, and sends the server what came of it. */
  void playUntil(long endMs) {
    for (int looks = 1; clocks.wallMs() < endMs; looks++) {
      long nowMs = Math.min(endMs, (clocks.wallMs() / INTERVAL_MS + 1) * INTERVAL_MS);
      clocks.advance(nowMs - clocks.wallMs());
      sampler.cutAt(nowMs);
      sampler
          .add(gpus.read())
          .forEach(
              series ->
                  samples
                      .computeIfAbsent(series.gpu(), _ -> new ArrayList<>())
                      .addAll(series.samples()));
      if (timetable.jobs().stream()
          .anyMatch(job -> job.startMs() == nowMs || job.endMs() == nowMs)) {
        reconciler.reconcile(reconciler.question(), () -> false);
      }
      for (Timetable.Job job : timetable.jobs()) {
        if (job.node().equals(node) && job.runsAt(nowMs)) {
          job.pattern()
              .markAt(nowMs - job.startMs())
              .ifPresent(
                  name ->
                      marks.add(
                          new Batch.Mark(
                              node, Phase.mark(job.factsAt(nowMs).attempt().key(), name, nowMs))));
        }
      }
      if (looks % LOOKS_PER_BATCH == 0 || nowMs == endMs) {
        send();
      }
    }
  }

  /**
   * Leaves what an agent that starts in a folder needs to go on without a gap, and returns its
   * GPUs.
   */
  GpuSource handOver(Path folder, long windowMs) {
    try {
      new Checkpoint(Disk.privateFolder(folder).resolve("checkpoint"), Checkpoint.currentBootId())
          .save(sampler, List.of());
      return gpus.continued(windowMs, Clocks.SYSTEM);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void send() {
    List<Batch.Series> series =
        samples.entrySet().stream()
            .map(gpu -> new Batch.Series(gpu.getKey(), gpu.getValue()))
            .toList();
    server.send(
        Route.post("ingest/batches"),
        new Shipment(
                node,
                Timetable.CLUSTER,
                INTERVAL_MS,
                present.wallMs(),
                List.of(
                    new Batch(spoolId, sequence++, series, allocations).encode(),
                    Batch.ofMarks(marks).keyed(spoolId, sequence++).encode()))
            .encode());
    samples.clear();
    allocations.clear();
    marks.clear();
  }
}
