package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.LibraryOutdated;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that calls a driver for a card, or starts it. A call that hangs gets no second
 * behind it.
 */
final class ReaderThread {
  private static final long STUCK_MS = 4_500;

  private final String name;
  private final GpuReader reader;
  private final List<Reading> readings = new ArrayList<>();
  private @Nullable RuntimeException fault;
  private @Nullable CountDownLatch round;
  private long askedMs;
  private boolean wasAsked;
  private volatile ReadDepth depth = ReadDepth.QUICK;

  ReaderThread(String name, GpuReader reader) {
    this.name = name;
    this.reader = reader;
  }

  String name() {
    return name;
  }

  synchronized boolean wasAsked() {
    return wasAsked;
  }

  /** Counts the latch down when the card has been read, or at once if it is still being read. */
  synchronized void ask(CountDownLatch done, ReadDepth wanted) {
    if (round != null) {
      done.countDown();
      return;
    }
    if (!wasAsked) {
      Thread.ofPlatform().name(name).daemon().start(this::serve);
    }
    wasAsked = true;
    round = done;
    depth = wanted;
    askedMs = Clocks.SYSTEM.monotonicMs();
    notifyAll();
  }

  /** Hands over what has come since the last time, so that a late reading is not lost. */
  synchronized ProbeResult collect() {
    if (!readings.isEmpty()) {
      ProbeResult read = new ProbeResult(name, ProbeResult.Status.READ, "", List.copyOf(readings));
      readings.clear();
      return read;
    }
    if (round != null && Clocks.SYSTEM.monotonicMs() - askedMs > STUCK_MS) {
      return new ProbeResult(name, ProbeResult.Status.HANGS, "a call to the driver hangs");
    }
    if (fault != null) {
      return new ProbeResult(
          name,
          switch (fault) {
            case GpuUnavailable _ -> ProbeResult.Status.OUT_OF_REACH;
            case LibraryOutdated _ -> ProbeResult.Status.OUTDATED;
            default -> ProbeResult.Status.FAILED;
          },
          Failure.reason(fault));
    }
    return round == null
        ? new ProbeResult(name, ProbeResult.Status.READ, "")
        : new ProbeResult(name, ProbeResult.Status.BUSY, "the driver does not answer");
  }

  private void serve() {
    try {
      while (true) {
        CountDownLatch done = awaitRound();
        try {
          finish(reader.read(depth), null);
        } catch (RuntimeException e) {
          finish(List.of(), e);
        }
        done.countDown();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized CountDownLatch awaitRound() throws InterruptedException {
    while (round == null) {
      wait();
    }
    return round;
  }

  private synchronized void finish(List<Reading> read, @Nullable RuntimeException cause) {
    readings.addAll(read);
    fault = cause;
    round = null;
  }
}
