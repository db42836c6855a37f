package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.KeyValues;

/** pbs.conf, whose settings the environment overrides. */
final class PbsConf {
  private PbsConf() {}

  static Optional<String> get(String key) {
    Path file = Path.of(requireNonNullElse(System.getenv("PBS_CONF_FILE"), "/etc/pbs.conf"));
    try {
      String text = Files.isRegularFile(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
      return Optional.ofNullable(
              requireNonNullElse(System.getenv(key), KeyValues.parse(text).getOrDefault(key, ""))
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
}
