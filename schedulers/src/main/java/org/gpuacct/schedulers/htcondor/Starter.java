package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpuacct.core.host.HostProcess;
import org.jspecify.annotations.Nullable;

/** The process that runs one job. Its id names the job's sandbox, and its arguments the slot. */
record Starter(@Nullable String slot) {
  /** Empty for a process that is gone, or that a user started to pose as a starter. */
  static Optional<Starter> of(Path sandbox) throws IOException {
    long condorUid =
        Integer.toUnsignedLong(
            (Integer) Files.getAttribute(requireNonNull(sandbox.getParent()), "unix:uid"));
    return HostProcess.of(processId(sandbox))
        .filter(process -> process.uid() == 0 || process.uid() == condorUid)
        .map(HostProcess::arguments)
        .filter(words -> words.getFirst().endsWith("condor_starter"))
        .map(
            words ->
                new Starter(
                    words.stream()
                        .dropWhile(word -> !word.equals("-a"))
                        .skip(1)
                        .findFirst()
                        .orElse(null)));
  }

  static long processId(Path sandbox) {
    return Long.parseLong(sandbox.getFileName().toString().substring("dir_".length()));
  }

  /** A machine with one slot does not name it. */
  boolean runs(Slot candidate) {
    return slot == null || (candidate.name() + "@").startsWith(slot + "@");
  }
}
