package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.Depth;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.OutOfReach;
import org.gpuacct.gpus.Outdated;
import org.gpuacct.gpus.Reading;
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
  private volatile Depth depth = Depth.QUICK;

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
  synchronized void ask(CountDownLatch done, Depth wanted) {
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
  synchronized Outcome collect() {
    if (!readings.isEmpty()) {
      Outcome read = new Outcome(name, Outcome.Status.READ, "", List.copyOf(readings));
      readings.clear();
      return read;
    }
    if (round != null && Clocks.SYSTEM.monotonicMs() - askedMs > STUCK_MS) {
      return new Outcome(name, Outcome.Status.HANGS, "a call to the driver hangs");
    }
    if (fault != null) {
      return new Outcome(
          name,
          switch (fault) {
            case OutOfReach _ -> Outcome.Status.OUT_OF_REACH;
            case Outdated _ -> Outcome.Status.OUTDATED;
            default -> Outcome.Status.FAILED;
          },
          Failure.reason(fault));
    }
    return round == null
        ? new Outcome(name, Outcome.Status.READ, "")
        : new Outcome(name, Outcome.Status.BUSY, "the driver does not answer");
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
