package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Starts programs with a clean environment, and stops those that still run when it is closed. */
final class Shell implements AutoCloseable {
  static final String GPUACCT =
      System.getenv().getOrDefault("GPUACCT_BIN", Needs.CHECKOUT.toString()) + "/gpuacct";
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience_s", 120));

  record Result(int status, String out, String err) {
    String ok() {
      assertThat(status).as("status after: %s%s", out, err).isZero();
      return out;
    }

    JsonNode json() {
      return JsonMapper.shared().readTree(ok());
    }

    void isRefusal(int expectedStatus, String... words) {
      assertThat(err.lines()).as("one sentence").hasSize(1);
      assertThat(err).startsWith("gpuacct: ").contains(words).doesNotContain("Exception");
      assertThat(out).isEmpty();
      assertThat(status).isEqualTo(expectedStatus);
    }
  }

  record Running(Process process, Path outFile, Path errFile) {
    String out() {
      return read(outFile);
    }

    String err() {
      return read(errFile);
    }

    Result finish() {
      eventually(() -> assertThat(process.isAlive()).as("still running: %s", err()).isFalse());
      return new Result(process.exitValue(), out(), err());
    }
  }

  final Map<String, String> environment =
      new HashMap<>(
          Map.of(
              "PATH",
              System.getenv("PATH"),
              "LANG",
              "C.UTF-8",
              "TZ",
              "UTC",
              "JAVA_HOME",
              System.getProperty("java.home")));
  private final Path folder;
  private final List<Process> processes = new CopyOnWriteArrayList<>();

  Shell(Path folder) {
    this.folder = folder;
    environment.put("GPUACCT_HOME", folder.toString());
    // A test's server is gone before the optimizing compiler has paid off.
    environment.put("GPUACCT_SERVER_JVM", "-XX:TieredStopAtLevel=1");
  }

  Result gpuacct(String... arguments) {
    return start(List.of(GPUACCT), arguments).finish();
  }

  /** The script finds the launcher in $0. */
  Result bash(String script) {
    return start(List.of("bash", "-c", script, GPUACCT)).finish();
  }

  Running start(List<String> program, String... arguments) {
    try {
      Path out = Files.createTempFile(folder, "out", "");
      Path err = Files.createTempFile(folder, "err", "");
      ProcessBuilder builder =
          new ProcessBuilder(Stream.concat(program.stream(), Stream.of(arguments)).toList())
              .directory(folder.toFile())
              .redirectInput(new File("/dev/null"))
              .redirectOutput(out.toFile())
              .redirectError(err.toFile());
      builder.environment().clear();
      builder.environment().putAll(environment);
      Process process = builder.start();
      processes.add(process);
      return new Running(process, out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** It rests twice as long as a look took, or waiting tests would take all the CPU time. */
  static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
    AtomicLong lookMs = new AtomicLong();
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval((_, _) -> Duration.ofMillis(Math.clamp(2 * lookMs.get(), 100, 1_500)))
        .untilAsserted(
            () -> {
              long startMs = Clocks.SYSTEM.monotonicMs();
              try {
                assertion.run();
              } finally {
                lookMs.set(Clocks.SYSTEM.monotonicMs() - startMs);
              }
            });
  }

  /** The numbers in a text of NAME=VALUE or NAME = VALUE. */
  static Map<String, Double> figures(String text) {
    return Pattern.compile("(\\w+) ?= ?(-?[\\d.]+)(?=\\s|$)")
        .matcher(text)
        .results()
        .collect(
            Collectors.toMap(
                pair -> pair.group(1), pair -> Double.valueOf(pair.group(2)), (_, last) -> last));
  }

  /** One check in the JSON of `gpuacct doctor`, as its state and its detail. */
  static String check(Result doctor, String name) {
    return JsonMapper.shared()
        .readTree(doctor.out())
        .path("checks")
        .valueStream()
        .filter(check -> check.path("name").asString().equals(name))
        .map(check -> check.path("state").asString() + ": " + check.path("detail").asString())
        .findFirst()
        .orElse(doctor.out() + doctor.err());
  }

  static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }

  static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Path write(Path file, String text, StandardOpenOption... options) {
    try {
      Disk.openFolder(file.getParent());
      Disk.setRights(Files.writeString(file, text, options), "rwxrwxrwx");
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    // For one that ended long ago, onExit would wait for whichever process has its id by now.
    processes.stream()
        .filter(Process::isAlive)
        .forEach(process -> process.destroyForcibly().onExit().join());
  }
}
