package org.gpuacct.app.demo;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.LongStream;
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
  /**
   * Samples are longer than a live agent's, so that a quarter takes seconds. Older jobs' are longer
   * even than the interval that the node tells: their totals hold, and their charts are coarse.
   */
  private static final long DETAILED_MS = Timetable.MINUTE_MS;

  private static final long ROUGH_MS = 2 * Timetable.HOUR_MS;
  private static final long WINDOW_MS = 25 * Timetable.MINUTE_MS;

  private static final int LOOKS_PER_BATCH = 2_000;
  private static final Shipment.Backlog EMPTY_SPOOL = new Shipment.Backlog(0, 256L << 20, 0);

  private final Timetable timetable;
  private final SimulatedNode node;
  private final NavigableSet<Long> startsAndEndsMs = new TreeSet<>();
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

  Playback(Timetable timetable, SimulatedNode node, ServerClient server, Clocks present) {
    this.present = present;
    this.timetable = timetable;
    this.node = node;
    this.server = server;
    timetable.jobs().stream()
        .filter(job -> job.node().equals(node))
        .forEach(job -> startsAndEndsMs.addAll(List.of(job.startMs(), job.endMs())));
    clocks = new ManualClocks(timetable.startMs - DETAILED_MS);
    gpus = timetable.gpusOf(node, WINDOW_MS, clocks);
    Timeline timeline = new Timeline(clocks);
    sampler = new Sampler(timeline, ROUGH_MS);
    List<Reading> first = gpus.read();
    sampler.add(first);
    KnownGpus knownGpus = new KnownGpus();
    knownGpus.note(first);
    reconciler =
        new Reconciler(
            new Ledger(List.of(node.name()), timeline, knownGpus, allocations::addAll, _ -> {}),
            new SchedulerQueries(new SimulatedScheduler(timetable, node, clocks), knownGpus),
            timeline);
  }

  /** Plays up to a time, and sends the server what came of it. */
  void playUntil(long endMs) {
    for (int looks = 1; clocks.wallMs() < endMs; looks++) {
      long nowMs = nextLookMs(endMs);
      clocks.advance(nowMs - clocks.wallMs());
      sampler.cutAt(nowMs);
      sampler
          .add(gpus.read())
          .forEach(
              series ->
                  samples
                      .computeIfAbsent(series.gpu(), _ -> new ArrayList<>())
                      .addAll(series.samples()));
      if (startsAndEndsMs.contains(nowMs)) {
        reconciler.reconcile(reconciler.question(), () -> false);
      }
      for (SimulatedJob job : timetable.runningOn(node, nowMs)) {
        if (job.startMs() >= node.detailedFromMs()) {
          job.request()
              .pattern()
              .markAt(nowMs - job.startMs())
              .ifPresent(
                  name ->
                      marks.add(
                          new Batch.Mark(
                              node.name(),
                              Phase.mark(job.factsAt(nowMs).attempt().key(), name, nowMs))));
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
      return gpus.continued(windowMs, present);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private long nextLookMs(long endMs) {
    long lastMs = clocks.wallMs();
    boolean isRough = lastMs < node.detailedFromMs();
    boolean isDetailed =
        !isRough
            && (endMs - lastMs <= 2 * ROUGH_MS || !timetable.runningOn(node, lastMs).isEmpty());
    long stepMs = isDetailed ? DETAILED_MS : ROUGH_MS;
    return LongStream.of(
            (lastMs / stepMs + 1) * stepMs,
            requireNonNullElse(startsAndEndsMs.higher(lastMs), endMs),
            isRough ? node.detailedFromMs() : endMs)
        .reduce(endMs, Math::min);
  }

  private void send() {
    List<Batch.Series> series =
        samples.entrySet().stream()
            .map(gpu -> new Batch.Series(gpu.getKey(), gpu.getValue()))
            .toList();
    server.send(
        Route.post("ingest/batches"),
        new Shipment(
                node.name(),
                Timetable.CLUSTER,
                DETAILED_MS,
                present.wallMs(),
                List.of(
                    new Batch(spoolId, sequence++, series, allocations).encode(),
                    Batch.ofMarks(marks).keyed(spoolId, sequence++).encode()),
                EMPTY_SPOOL)
            .encode());
    samples.clear();
    allocations.clear();
    marks.clear();
  }
}
