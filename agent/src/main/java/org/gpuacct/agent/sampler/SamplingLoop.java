package org.gpuacct.agent.sampler;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.model.GpuFault;
import org.gpuacct.protocol.format.Batch;

/** The thread that looks at the GPUs: when the sampler wants it to, and at once after a cut. */
public final class SamplingLoop implements AutoCloseable {
  private static final long DELIVERY_LIMIT_MS = 3_000;

  /**
   * What came of one look. Its samples are those that it completed, and its faults are on the
   * timeline.
   */
  public record Look(
      List<Reading> readings, ReadDepth depth, List<Batch.Series> series, List<GpuFault> faults) {}

  private final GpuSource source;
  private final Sampler sampler;
  private final KnownGpus cards;
  private final Timeline timeline;
  private final Consumer<Look> afterLook;
  private final LastingFault driverTrouble = new LastingFault();

  private final Queue<Long> newCutsMs = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean isCutWanted = new AtomicBoolean();
  private final Worker worker = new Worker("sampler", this::look);
  private long deliveredThroughMs;

  /** Calls back after every look, on the loop's thread. */
  public SamplingLoop(
      GpuSource source,
      Sampler sampler,
      KnownGpus cards,
      Timeline timeline,
      Consumer<Look> afterLook) {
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

  /** Cuts just after the next look, so that the sample includes it. */
  public void cutAfterNextLook() {
    isCutWanted.set(true);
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

  /** Waits as long for any look to have been handed on. */
  public void awaitFirstLook() {
    awaitDelivered(1);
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
    ReadDepth depth =
        cards.depth() == ReadDepth.QUICK && sampler.isSampleDue() ? ReadDepth.FULL : cards.depth();
    boolean cutsNow = isCutWanted.getAndSet(false);
    List<Reading> readings = read(depth);
    if (cutsNow) {
      sampler.cutAt(timeline.nowMs());
    }
    cards.note(readings);
    for (Long cutMs; (cutMs = newCutsMs.poll()) != null; ) {
      sampler.cutAt(cutMs);
    }
    long throughMs = sampler.sampledThroughMs();
    List<Batch.Series> series = sampler.add(readings);
    List<GpuFault> faults = new ArrayList<>(source.takeFaults());
    if (sampler.sampledThroughMs() > throughMs) {
      faults.addAll(source.lastingFaults());
    }
    faults.replaceAll(fault -> fault.shifted(timeline.offsetMs()));
    afterLook.accept(new Look(readings, depth, series, faults));
    synchronized (this) {
      deliveredThroughMs = sampler.sampledThroughMs();
      notifyAll();
    }
    return sampler.msUntilNextLook();
  }

  private List<Reading> read(ReadDepth depth) {
    try {
      List<Reading> readings = source.read(depth);
      driverTrouble.clear("the GPUs can be read now");
      return readings;
    } catch (Failure e) {
      driverTrouble.report(
          e.getMessage() + " (trying again every " + ProbedGpus.RETRY_MS / 1000 + " s)");
      return List.of();
    }
  }
}
