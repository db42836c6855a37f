package org.gpuacct.gpus.probe;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Native;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendors;

/** The probe: it reads all GPUs for each byte on its input, and ends when its parent does. */
public final class ProbeMain {
  /** Starts the answers. The JVM may have printed before it. */
  static final int GREETING = 0;

  static final int WITH_PROCESSES = 1;

  private static final long FIRST_ROUND_LIMIT_MS = 4_000;
  private static final long ROUND_LIMIT_MS = 400;

  private ProbeMain() {}

  public static void main(String[] arguments) throws InterruptedException {
    // Ctrl-C reaches the whole process group, and the parent still wants a last reading then.
    Native.libc("setsid");
    try (OutputStream answers = new FileOutputStream("/proc/self/fd/1")) {
      // Libraries print banners, which must not land among the answers.
      Native.libc("dup2", 2, 1);
      answers.write(GREETING);
      serve(answers);
    } catch (IOException parentIsGone) {
      // Nobody is left to tell.
    }
    // An ordinary exit would wait for the libraries' handlers, which a stuck GPU can block.
    Native.libc("_exit", 0);
  }

  private static void serve(OutputStream answers) throws IOException, InterruptedException {
    List<ReaderThread> threads = new ArrayList<>();
    try {
      for (GpuReader reader : Vendors.open(Clocks.SYSTEM)) {
        threads.add(ReaderThread.start(threads.size(), reader));
      }
    } catch (Failure e) {
      new Answer(Failure.reason(e), List.of(), List.of()).writeTo(answers);
      return;
    }
    long limitMs = FIRST_ROUND_LIMIT_MS;
    for (int request; (request = System.in.read()) >= 0; limitMs = ROUND_LIMIT_MS) {
      boolean withProcesses = request == WITH_PROCESSES;
      CountDownLatch done = new CountDownLatch(threads.size());
      threads.forEach(thread -> thread.ask(done, withProcesses));
      boolean _ = done.await(limitMs, TimeUnit.MILLISECONDS);
      List<Reading> readings = new ArrayList<>();
      List<Answer.Fault> faults = new ArrayList<>();
      threads.forEach(thread -> thread.collect(readings, faults));
      new Answer(null, readings, faults).writeTo(answers);
    }
  }
}
