package org.gpuacct.gpus.probe;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.gpuacct.core.Failure;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.host.LeanJvm;

/** One life of the probe, seen from its parent. */
final class ProbeProcess {
  private static final Answer ENDED =
      new Answer(
          "the process that reads the GPUs ended; check that the driver works",
          List.of(),
          List.of());
  private static final long START_LIMIT_S = 60;
  private static final long ANSWER_LIMIT_S = 5;

  private final Process process;
  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private boolean hasAnswered;

  private ProbeProcess(Process process) {
    this.process = process;
  }

  static ProbeProcess start(Map<String, String> extraEnvironment) {
    ProcessBuilder builder =
        new ProcessBuilder(LeanJvm.command(ProbeMain.class, List.of()))
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    // Each thread would reserve 64 MB, and a job may have little address space.
    builder.environment().put("MALLOC_ARENA_MAX", "1");
    builder.environment().putAll(extraEnvironment);
    try {
      ProbeProcess probe = new ProbeProcess(builder.start());
      Thread.ofPlatform().name("probe-answers").daemon().start(probe::listen);
      return probe;
    } catch (IOException e) {
      throw new Failure(
          "the process that reads the GPUs cannot start (" + Failure.reason(e) + ")", e);
    }
  }

  Answer ask(boolean withProcesses) {
    try {
      process.getOutputStream().write(withProcesses ? ProbeMain.WITH_PROCESSES : 0);
      process.getOutputStream().flush();
    } catch (IOException ended) {
      // The queue holds its last word.
    }
    try {
      Answer answer = answers.poll(hasAnswered ? ANSWER_LIMIT_S : START_LIMIT_S, TimeUnit.SECONDS);
      if (answer == null) {
        throw new Failure("the GPU driver does not answer; check the kernel's log");
      }
      if (answer.driverFault() != null) {
        throw new Failure(answer.driverFault());
      }
      hasAnswered = true;
      return answer;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure("reading the GPUs was interrupted", e);
    }
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Lets it end by itself first, since killing a driver's client can freeze a GPU. */
  void stop() {
    try {
      process.getOutputStream().close();
      if (process.waitFor(1, TimeUnit.SECONDS)) {
        return;
      }
    } catch (IOException ended) {
      // The kill below finds nothing to do.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    process.destroyForcibly();
  }

  private void listen() {
    try (DataInputStream in = new DataInputStream(process.getInputStream())) {
      while (in.readByte() != ProbeMain.GREETING) {
        // Skips what the JVM printed.
      }
      while (true) {
        answers.add(Answer.readFrom(in));
      }
    } catch (IOException | FormatException e) {
      answers.add(ENDED);
    }
  }
}
