package org.gpuacct.app.pick;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Failure;

/** Finds the process for whose life a pick lasts. */
public final class CallingShell {
  /** Programs that end with the one that they start. */
  private static final Pattern WRAPPER = Pattern.compile("get_CUDA_VISIBL|timeout|time");

  private static final Pattern SHELL = Pattern.compile("(ba|da|k|z|t?c)?sh");
  private static final Pattern ONE_CALL =
      Pattern.compile("\\S*(gpuacct pick|get_CUDA_VISIBLE_DEVICES)(>&|[^;&\\n])*+");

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
        .filter(
            process ->
                !WRAPPER.matcher(process.name()).matches()
                    && !runsOneCommand(process)
                    && !isSubstitution(process))
        .findFirst()
        .orElseThrow(
            () ->
                new Failure(
                    "no shell of yours called this, so the GPUs would be free again at once; call it from one, or use `gpuacct run --gpus N`"));
  }

  /** A shell that was started for one command or pipeline, as by Python's {@code os.popen}. */
  private static boolean runsOneCommand(HostProcess process) {
    List<String> words = process.arguments();
    return !process.isFork()
        && isShell(process)
        && words.size() > 2
        && words.get(1).equals("-c")
        && ONE_CALL.matcher(words.get(2).strip()).matches();
  }

  /**
   * The subshell or the script in a {@code $(...)} ends with its output, which its parent reads.
   */
  private static boolean isSubstitution(HostProcess process) {
    String output = process.link("fd/1");
    return output.startsWith("pipe:")
        && HostProcess.of(process.parentId())
            .filter(
                parent ->
                    process.isFork() || (isShell(parent) && !process.arguments().contains("-c")))
            .filter(
                parent ->
                    !parent.link("fd/1").equals(output)
                        && descriptors(parent)
                            .anyMatch(descriptor -> parent.link("fd/" + descriptor).equals(output)))
            .isPresent();
  }

  private static boolean isShell(HostProcess process) {
    return SHELL.matcher(process.link("exe").replaceFirst(".*/", "")).matches();
  }

  private static Stream<String> descriptors(HostProcess process) {
    return Stream.of(
        requireNonNullElse(new File("/proc/" + process.id() + "/fd").list(), new String[0]));
  }
}
