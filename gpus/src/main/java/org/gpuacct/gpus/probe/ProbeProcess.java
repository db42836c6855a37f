package org.gpuacct.gpus.probe;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.gpuacct.host.LeanJvm;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.FormatException;
import org.jspecify.annotations.Nullable;

/** One life of the probe, seen from its parent. */
final class ProbeProcess {
  private static final long START_LIMIT_S = 60;
  private static final long ANSWER_LIMIT_S = 5;

  /** It has crashed, or has stopped answering. */
  static final class Ended extends Failure {
    private static final long serialVersionUID = 1;

    /** The card or driver that it was reading alone. */
    final @Nullable String culprit;

    Ended(String message, @Nullable String culprit) {
      super(message);
      this.culprit = culprit;
    }
  }

  private final Process process;

  /** An empty one says that no more will come. */
  private final BlockingQueue<Optional<List<ProbeResult>>> answers = new LinkedBlockingQueue<>();

  private boolean hasAnswered;

  private ProbeProcess(Process process) {
    this.process = process;
  }

  static ProbeProcess start(Map<String, String> extraEnvironment) {
    ProcessBuilder builder =
        new ProcessBuilder(LeanJvm.command(ProbeMain.class, List.of(), List.of()))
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

  List<ProbeResult> ask(ProbeRequest request) {
    try {
      Frames.write(process.getOutputStream(), request.encode());
    } catch (IOException ended) {
      // The queue holds its last word.
    }
    try {
      for (String entered = null; ; ) {
        Optional<List<ProbeResult>> answer =
            answers.poll(hasAnswered ? ANSWER_LIMIT_S : START_LIMIT_S, TimeUnit.SECONDS);
        if (answer == null) {
          throw new Ended("the GPU driver does not answer; check the kernel's log", entered);
        }
        if (answer.isEmpty()) {
          throw new Ended(
              "the process that reads the GPUs ended; check that the driver works", entered);
        }
        if (answer.get().isEmpty()
            || answer.get().getFirst().status() != ProbeResult.Status.ENTERED) {
          hasAnswered = true;
          return answer.get();
        }
        entered = answer.get().getFirst().name();
      }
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
    } catch (IOException ended) {
      // There is nothing left to wait for.
    }
    try {
      if (!process.waitFor(1, TimeUnit.SECONDS)) {
        boolean _ = process.destroyForcibly().waitFor(200, TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      process.destroyForcibly();
    }
  }

  private void listen() {
    try (DataInputStream in = new DataInputStream(process.getInputStream())) {
      while (in.readByte() != ProbeMain.GREETING) {
        // Skips what the JVM printed.
      }
      GpuNumbering numbering = new GpuNumbering();
      while (true) {
        answers.add(Optional.of(ProbeResult.decode(Frames.read(in), numbering)));
      }
    } catch (IOException | FormatException e) {
      answers.add(Optional.empty());
    }
  }
}
