package org.gpuacct.cli.demo;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.agent.ledger.Ledger;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.Sample;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.Batch;
import org.gpuacct.core.format.Shipment;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.ManualClocks;
import org.gpuacct.core.host.Secrets;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.simulated.SimulatedGpus;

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
  private final Ledger ledger;
  private final Map<Gpu, List<Sample>> samples = new LinkedHashMap<>();
  private final List<Allocation> allocations = new ArrayList<>();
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
    Cards cards = new Cards();
    cards.note(first);
    ledger =
        new Ledger(
            new SimulatedScheduler(timetable, node, clocks),
            List.of(node),
            timeline,
            cards,
            allocations::addAll,
            _ -> {});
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
        ledger.reconcile(ledger.inquiry(), () -> false);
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
        Route.BATCHES,
        new Shipment(
                node,
                Timetable.CLUSTER,
                INTERVAL_MS,
                present.wallMs(),
                List.of(new Batch(spoolId, sequence++, series, allocations).encode()))
            .encode());
    samples.clear();
    allocations.clear();
  }
}
