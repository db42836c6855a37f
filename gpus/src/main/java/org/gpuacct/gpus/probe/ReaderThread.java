package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.Reading;
import org.jspecify.annotations.Nullable;

/** The one thread that calls the driver for a GPU. A call that hangs gets no second behind it. */
final class ReaderThread {
  private static final long STUCK_MS = 5_000;

  private final int index;
  private final GpuReader reader;
  private final List<Reading> readings = new ArrayList<>();
  private @Nullable String fault;
  private @Nullable CountDownLatch round;
  private long askedMs;
  private volatile boolean withProcesses;

  private ReaderThread(int index, GpuReader reader) {
    this.index = index;
    this.reader = reader;
  }

  static ReaderThread start(int index, GpuReader reader) {
    ReaderThread thread = new ReaderThread(index, reader);
    Thread.ofPlatform().name("gpu-" + index).daemon().start(thread::serve);
    return thread;
  }

  /** Counts the latch down when the GPU has been read, or at once if it is still being read. */
  synchronized void ask(CountDownLatch done, boolean processes) {
    if (round != null) {
      done.countDown();
      return;
    }
    round = done;
    withProcesses = processes;
    askedMs = Clocks.SYSTEM.monotonicMs();
    notifyAll();
  }

  /** Hands over what has come since the last time, so that a late reading is not lost. */
  synchronized void collect(List<Reading> allReadings, List<Answer.Fault> faults) {
    allReadings.addAll(readings);
    readings.clear();
    if (round != null && Clocks.SYSTEM.monotonicMs() - askedMs > STUCK_MS) {
      faults.add(new Answer.Fault(index, "a call to the driver hangs"));
    } else if (fault != null) {
      faults.add(new Answer.Fault(index, fault));
    }
  }

  private void serve() {
    try {
      while (true) {
        CountDownLatch done = awaitRound();
        try {
          finish(List.of(reader.read(withProcesses)), null);
        } catch (RuntimeException e) {
          finish(List.of(), Failure.reason(e));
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

  private synchronized void finish(List<Reading> read, @Nullable String reason) {
    readings.addAll(read);
    fault = reason;
    round = null;
  }
}
