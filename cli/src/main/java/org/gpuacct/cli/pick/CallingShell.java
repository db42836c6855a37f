package org.gpuacct.cli.pick;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.HostProcess;

/** Finds the process for whose life a pick lasts. */
public final class CallingShell {
  /** Programs that end with the one that they start. */
  private static final Pattern WRAPPER = Pattern.compile("get_CUDA_VISIBL|timeout|time");

  private CallingShell() {}

  /** In a job that is the first process of its session, which is the job's script. */
  public static HostProcess find(boolean inJob) {
    HostProcess self = HostProcess.self();
    List<HostProcess> lineage =
        self.lineage().stream().filter(process -> process.uid() == self.uid()).toList();
    for (HostProcess process : lineage.subList(1, lineage.size())) {
      if (inJob && process.id() == self.sessionId()) {
        return process;
      }
    }
    return lineage.stream()
        .skip(1)
        .filter(process -> !WRAPPER.matcher(process.name()).matches() && !isSubstitution(process))
        .findFirst()
        .orElseThrow(
            () ->
                new Failure(
                    "no shell of yours called this, so the GPUs would be free again at once; call it from one, or use `gpuacct run --gpus N`"));
  }

  /** The subshell of a {@code $(...)} ends with its output, which its parent reads from a pipe. */
  private static boolean isSubstitution(HostProcess process) {
    String output = process.link("fd/1");
    return process.isFork()
        && output.startsWith("pipe:")
        && HostProcess.of(process.parentId())
            .filter(
                parent ->
                    !parent.link("fd/1").equals(output)
                        && Stream.of(
                                requireNonNullElse(
                                    new File("/proc/" + parent.id() + "/fd").list(), new String[0]))
                            .anyMatch(descriptor -> parent.link("fd/" + descriptor).equals(output)))
            .isPresent();
  }
}
