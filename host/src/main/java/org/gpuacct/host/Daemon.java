package org.gpuacct.host;

import java.util.concurrent.CountDownLatch;

/** The life of a process that runs in the foreground until it is told to stop. */
public final class Daemon {
  private Daemon() {}

  /** Never returns. On SIGTERM, SIGINT or SIGHUP it cleans up and exits with status 0. */
  public static void runUntilSignal(Runnable stop) throws InterruptedException {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  stop.run();
                  Runtime.getRuntime().halt(0);
                }));
    new CountDownLatch(1).await();
  }
}
