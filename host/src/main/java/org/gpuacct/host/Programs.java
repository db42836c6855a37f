package org.gpuacct.host;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;

/** Runs other programs, from an argument list. */
public interface Programs {
  Programs SYSTEM = new SystemPrograms();

  /** What a program printed, and how it ended. */
  record Result(String program, int status, String out, String err) {
    public String outOrFail() {
      if (status != 0) {
        throw new Failure(
            program
                + " failed: "
                + err.strip().lines().reduce((_, last) -> last).orElse("status " + status));
      }
      return out;
    }
  }

  /** Takes what changes its environment. */
  Result run(List<String> command, Consumer<Map<String, String>> environment);

  /** Looks on the PATH, and where daemons lie, which a service's PATH often lacks. */
  static Optional<Path> find(String program) {
    String path =
        requireNonNullElse(System.getenv("PATH"), "/usr/bin") + ":/usr/sbin:/usr/local/sbin";
    return Stream.of(path.split(":", -1))
        .filter(folder -> folder.startsWith("/"))
        .map(folder -> Path.of(folder).resolve(program))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
