package org.gpuacct.app.run;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.gpuacct.host.Log;
import org.gpuacct.host.NativeCalls;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;

/**
 * The user's command, started as a shell would start it. Java's own way would close its further
 * descriptors, as of {@code <(...)}, and mangle arguments that are not text.
 */
public final class ChildProcess {
  private static final int ENOENT = 2;
  private static final int POSIX_SPAWN_SETSIGMASK = 8;

  /** More than any C library's attributes or file actions take. */
  private static final int OPAQUE_BYTES = 1024;

  /**
   * How it ended.
   *
   * @param signal the one that killed it, or 0
   */
  public record Exit(boolean started, int status, int signal) {
    static Exit bySignal(boolean started, int signal) {
      return new Exit(started, 128 + signal, signal);
    }

    public JobState state() {
      return status == 0
          ? JobState.COMPLETED
          : signal == Signals.SIGINT || signal == Signals.SIGTERM
              ? JobState.CANCELLED
              : JobState.FAILED;
    }

    /** A shell leaves its loop at Ctrl-C only if the program died of that signal. */
    public void imitateInterrupt() {
      if (signal == Signals.SIGINT) {
        Signals.dieOf(signal);
      }
    }
  }

  private final List<byte[]> command;
  private volatile boolean ended;

  /** The command is the last words of this process's own. */
  public ChildProcess(int wordCount) {
    List<byte[]> words = CStrings.ofSelf("cmdline");
    command = words.subList(words.size() - wordCount, words.size());
  }

  /** Runs it with some variables set, and the rest of the caller's environment. */
  public Exit run(Map<String, String> variables) throws IOException {
    int early = Signals.takePending();
    if (early != 0) {
      return Exit.bySignal(false, early);
    }
    MemorySegment result = Arena.global().allocate(JAVA_INT);
    int error = spawn(result, variables);
    if (error != 0) {
      Log.say(
          new String(command.getFirst(), UTF_8)
              + (error == ENOENT
                  ? " was not found; check its name and PATH"
                  : " cannot be run; check that it is a program and may be executed"));
      return new Exit(false, error == ENOENT ? 127 : 126, 0);
    }
    int pid = result.get(JAVA_INT, 0);
    Signals.forward(
        signal -> {
          if (!ended) {
            NativeCalls.libc("kill", pid, signal);
          }
        });
    while (NativeCalls.libc("waitpid", pid, result.address(), 0) != pid) {
      if (NativeCalls.libc("kill", pid, 0) != 0) {
        throw new Failure(
            "the command's exit status was lost; do not start gpuacct with SIGCHLD ignored");
      }
    }
    ended = true;
    int status = result.get(JAVA_INT, 0);
    return (status & 0x7F) == 0
        ? new Exit(true, status >> 8, 0)
        : Exit.bySignal(true, status & 0x7F);
  }

  private int spawn(MemorySegment pid, Map<String, String> variables) throws IOException {
    long actions = Arena.global().allocate(OPAQUE_BYTES, 8).address();
    NativeCalls.libc("posix_spawn_file_actions_init", actions);
    for (String descriptor : Descriptors.all()) {
      if (!Signals.callersDescriptors().contains(descriptor)) {
        NativeCalls.libc(
            "posix_spawn_file_actions_addclose", actions, Integer.parseInt(descriptor));
      }
    }
    long attributes = Arena.global().allocate(OPAQUE_BYTES, 8).address();
    NativeCalls.libc("posix_spawnattr_init", attributes);
    NativeCalls.libc("posix_spawnattr_setsigmask", attributes, Signals.set());
    NativeCalls.libc("posix_spawnattr_setflags", attributes, POSIX_SPAWN_SETSIGMASK);
    List<byte[]> environment = new ArrayList<>(Signals.callersEnvironment());
    variables.forEach(
        (name, value) -> {
          environment.removeIf(entry -> new String(entry, UTF_8).startsWith(name + "="));
          environment.add((name + "=" + value).getBytes(UTF_8));
        });
    return NativeCalls.libc(
        "posix_spawnp",
        pid.address(),
        CStrings.string(command.getFirst()),
        actions,
        attributes,
        CStrings.array(command),
        CStrings.array(environment));
  }
}
