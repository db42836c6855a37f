package org.gpuacct.agent.sampler;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import org.gpuacct.core.Failure;
import org.gpuacct.core.format.Batch;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.core.host.Worker;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbedGpus;

/** The thread that looks at the GPUs: when the sampler wants it to, and at once after a cut. */
public final class SamplingLoop implements AutoCloseable {
  private static final long DELIVERY_LIMIT_MS = 3_000;

  private final GpuSource source;
  private final Sampler sampler;
  private final Cards cards;
  private final Timeline timeline;
  private final BiConsumer<List<Reading>, List<Batch.Series>> afterLook;
  private final Trouble driverTrouble = new Trouble();

  private final Queue<Long> newCutsMs = new ConcurrentLinkedQueue<>();
  private final Worker worker = new Worker("sampler", this::look);
  private long deliveredThroughMs;

  /**
   * Calls back after every look, on the loop's thread, with its readings and the samples that it
   * completed.
   */
  public SamplingLoop(
      GpuSource source,
      Sampler sampler,
      Cards cards,
      Timeline timeline,
      BiConsumer<List<Reading>, List<Batch.Series>> afterLook) {
    this.source = source;
    this.sampler = sampler;
    this.cards = cards;
    this.timeline = timeline;
    this.afterLook = afterLook;
  }

  public void start() {
    worker.start();
  }

  public void cutAt(long timeMs) {
    newCutsMs.add(timeMs);
    worker.wake();
  }

  /** Waits until the samples up to a cut have been handed on, or a few seconds have passed. */
  public synchronized void awaitDelivered(long cutMs) {
    long deadlineMs = Clocks.SYSTEM.monotonicMs() + DELIVERY_LIMIT_MS;
    try {
      for (long leftMs = DELIVERY_LIMIT_MS;
          deliveredThroughMs < cutMs && leftMs > 0;
          leftMs = deadlineMs - Clocks.SYSTEM.monotonicMs()) {
        wait(leftMs);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Completes the samples up to now, and lets go of the GPUs. */
  @Override
  public void close() {
    long nowMs = timeline.nowMs();
    cutAt(nowMs);
    awaitDelivered(nowMs);
    worker.close();
    source.close();
  }

  private long look() {
    List<Reading> readings = read();
    readings.forEach(reading -> cards.note(reading.gpu(), reading.processIds()));
    for (Long cutMs; (cutMs = newCutsMs.poll()) != null; ) {
      sampler.cutAt(cutMs);
    }
    afterLook.accept(readings, sampler.add(readings));
    synchronized (this) {
      deliveredThroughMs = sampler.sampledThroughMs();
      notifyAll();
    }
    return sampler.msUntilNextLook();
  }

  private List<Reading> read() {
    try {
      List<Reading> readings = source.read(cards.wantsProcesses() || sampler.isSampleDue());
      driverTrouble.clear("the GPUs can be read now");
      return readings;
    } catch (Failure e) {
      driverTrouble.report(
          e.getMessage() + " (trying again every " + ProbedGpus.RETRY_MS / 1000 + " s)");
      return List.of();
    }
  }
}
