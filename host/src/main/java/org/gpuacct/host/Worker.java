package org.gpuacct.host;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.gpuacct.model.Failure;

/** A thread that does one task again and again, and outlives the task's faults. */
public final class Worker implements AutoCloseable {
  private static final long RETRY_MS = 2_000;
  private static final long STOP_LIMIT_MS = 3_000;

  /** One turn of the work. */
  public interface Task {
    /** Returns how many milliseconds to rest, unless woken. */
    long run() throws IOException;
  }

  private final String name;
  private final Task task;
  private final Thread thread;
  private final Semaphore wakeUps = new Semaphore(0);
  private final LastingFault trouble = new LastingFault();
  private volatile boolean closed;

  public Worker(String name, Task task) {
    this.name = name;
    this.task = task;
    this.thread = Thread.ofPlatform().name(name).daemon().unstarted(this::loop);
  }

  public void start() {
    thread.start();
  }

  public void wake() {
    wakeUps.release();
  }

  /** Lets the current turn finish, for a few seconds. An interrupt would close the task's files. */
  @Override
  public void close() {
    closed = true;
    wake();
    try {
      thread.join(STOP_LIMIT_MS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void loop() {
    try {
      while (!closed) {
        if (wakeUps.tryAcquire(turn(), TimeUnit.MILLISECONDS)) {
          wakeUps.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private long turn() {
    try {
      long restMs = task.run();
      trouble.clear("the " + name + " works again");
      return restMs;
    } catch (IOException | RuntimeException e) {
      trouble.report("the " + name + " is held up, and keeps trying: " + Failure.reason(e));
      return RETRY_MS;
    }
  }
}
