package org.gpuacct.schedulers.htcondor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The process that runs one job. Its id names the job's sandbox, and its arguments the slot. */
record Starter(@Nullable String slot) {
  /** Empty for a process that is gone, or that a user started to pose as a starter. */
  static Optional<Starter> of(Path sandbox) {
    String id = sandbox.getFileName().toString().substring("dir_".length());
    try {
      Path process = Path.of("/proc", id);
      String uid =
          Files.readAllLines(process.resolve("status"), ISO_8859_1).stream()
              .filter(line -> line.startsWith("Uid:"))
              .findFirst()
              .orElse("Uid: ?")
              .split("\\s+", -1)[1];
      List<String> words =
          List.of(Files.readString(process.resolve("cmdline"), ISO_8859_1).split("\0", -1));
      String condorUid =
          String.valueOf(Files.getAttribute(requireNonNull(sandbox.getParent()), "unix:uid"));
      if (!words.getFirst().endsWith("condor_starter")
          || !(uid.equals("0") || uid.equals(condorUid))) {
        return Optional.empty();
      }
      int option = words.indexOf("-a");
      return Optional.of(
          new Starter(option < 0 || option + 1 == words.size() ? null : words.get(option + 1)));
    } catch (IOException isGone) {
      return Optional.empty();
    }
  }

  /** A machine with one slot does not name it. */
  boolean runs(Slot candidate) {
    return slot == null || (candidate.name() + "@").startsWith(slot + "@");
  }
}
