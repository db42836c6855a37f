package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Programs;
import org.gpuacct.schedulers.Pairs;

/** pbs.conf, whose settings the environment overrides. */
final class PbsConf {
  private PbsConf() {}

  static Optional<String> get(String key) {
    Path file = Path.of(requireNonNullElse(System.getenv("PBS_CONF_FILE"), "/etc/pbs.conf"));
    try {
      String text = Files.isRegularFile(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
      return Optional.ofNullable(
              requireNonNullElse(System.getenv(key), Pairs.parse(text).getOrDefault(key, ""))
                  .strip())
          .filter(value -> !value.isEmpty());
    } catch (IOException e) {
      throw new Failure(file + " cannot be read (" + Failure.reason(e) + ")", e);
    }
  }

  static Optional<Path> momFolder() {
    return get("PBS_MOM_HOME").or(() -> get("PBS_HOME")).map(home -> Path.of(home, "mom_priv"));
  }

  /** PBS's programs are often not on a service's PATH. */
  static String program(String name) {
    return get("PBS_EXEC")
        .map(exec -> Path.of(exec, "bin", name))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .orElse(name);
  }

  /** Times come in UTC. */
  static Programs.Result run(String program, List<String> arguments) {
    return Programs.run(
        Stream.concat(Stream.of(program(program)), arguments.stream()).toList(),
        environment -> environment.put("TZ", "UTC"));
  }
}
