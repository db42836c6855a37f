package org.gpuacct.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.gpuacct.model.Failure;

/** Runs real programs, with a deadline and a bound on output. */
final class SystemPrograms implements Programs {
  private static final long TIME_LIMIT_S = 30;

  private static final int MAX_OUTPUT_BYTES = 32 << 20;

  @Override
  public Result run(List<String> command, Consumer<Map<String, String>> environment) {
    String program = command.getFirst();
    List<String> line = new ArrayList<>(command);
    line.set(
        0,
        Programs.find(program)
            .orElseThrow(() -> new Failure(program + " was not found; add its folder to PATH"))
            .toString());
    ProcessBuilder builder = new ProcessBuilder(line).redirectInput(new File("/dev/null"));
    environment.accept(builder.environment());
    try {
      return finish(program, builder.start());
    } catch (TimeoutException e) {
      throw new Failure(program + " gave no answer in " + TIME_LIMIT_S + " s", e);
    } catch (IOException | ExecutionException e) {
      throw new Failure(program + " failed: " + Failure.reason(e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure(program + " was interrupted", e);
    }
  }

  private static Result finish(String program, Process process)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      Future<String> err = drain(process.getErrorStream());
      String out = drain(process.getInputStream()).get(TIME_LIMIT_S, TimeUnit.SECONDS);
      if (!process.waitFor(TIME_LIMIT_S, TimeUnit.SECONDS)) {
        throw new TimeoutException();
      }
      return new Result(program, process.exitValue(), out, err.get(TIME_LIMIT_S, TimeUnit.SECONDS));
    } finally {
      process.destroyForcibly();
    }
  }

  private static Future<String> drain(InputStream stream) {
    FutureTask<String> text =
        new FutureTask<>(
            () -> {
              byte[] bytes = stream.readNBytes(MAX_OUTPUT_BYTES);
              if (stream.read() >= 0) {
                throw new IOException("it printed more than " + MAX_OUTPUT_BYTES + " bytes");
              }
              return new String(bytes, UTF_8);
            });
    Thread.ofPlatform().name("program-output").daemon().start(text);
    return text;
  }
}
