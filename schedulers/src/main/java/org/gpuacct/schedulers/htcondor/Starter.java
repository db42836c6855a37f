package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.gpuacct.host.HostProcess;
import org.jspecify.annotations.Nullable;

/**
 * The process that runs one job. Its id names the job's sandbox.
 *
 * @param logName by STARTER_LOG_NAME_APPEND: the slot, the job, its cluster or nothing
 */
record Starter(Path sandbox, @Nullable String logName) {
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
                    sandbox,
                    words.stream()
                        .dropWhile(word -> !word.equals("-a"))
                        .skip(1)
                        .findFirst()
                        .orElse(null)));
  }

  static long processId(Path sandbox) {
    return Long.parseLong(sandbox.getFileName().toString().substring("dir_".length()));
  }

  /** Those of some busy slots that may be this starter's. */
  List<Slot> among(List<Slot> slots) {
    List<Slot> named =
        slots.stream()
            .filter(
                slot ->
                    logName == null
                        || (slot.name() + "@").startsWith(logName + "@")
                        || (slot.jobId() + ".").startsWith(logName + "."))
            .toList();
    List<Slot> own =
        named.stream()
            .filter(
                slot ->
                    slot.isRunBy(processId(sandbox))
                        || (named.size() > 1 && isNamedInSandbox(slot)))
            .toList();
    return own.isEmpty() ? named : own;
  }

  /** A job can forge that file, and so mix up its owner's jobs, but no others. */
  private boolean isNamedInSandbox(Slot slot) {
    try {
      return slot.isOf(Files.getOwner(sandbox, LinkOption.NOFOLLOW_LINKS).getName())
          && UpdateAd.readBeside(sandbox, Path.of(".machine.ad"))
              .lines()
              .anyMatch(("Name = \"" + slot.name() + "\"")::equals);
    } catch (IOException hasEnded) {
      return false;
    }
  }
}
