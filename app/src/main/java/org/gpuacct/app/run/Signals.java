package org.gpuacct.app.run;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.gpuacct.host.LeanJvm;
import org.gpuacct.host.NativeCalls;

/**
 * Passes signals on to a child.
 *
 * <p>Java's handlers cannot tell a Ctrl-C, which the child gets by itself, from a kill, and the JVM
 * keeps SIGQUIT and SIGUSR2 for its own use. So the JVM is started again with these signals
 * blocked, and one thread takes them from the kernel together with their origin.
 */
public final class Signals {
  static final int SIGINT = 2;
  static final int SIGTERM = 15;
  private static final int SIGQUIT = 3;

  /** HUP, INT, QUIT, USR1, USR2, ALRM, TERM, URG and XCPU. */
  private static final int[] PASSED = {1, SIGINT, SIGQUIT, 10, 12, 14, SIGTERM, 23, 24};

  private static final int SIG_BLOCK = 0;
  private static final int SIG_UNBLOCK = 1;
  private static final int SI_KERNEL = 0x80;
  private static final int SET_BYTES = 128;

  /** Set in the second JVM, to the descriptors that the first inherited. */
  private static final String RESTARTED = "gpuacct.descriptors";

  /** Moves the JVM's own signal from SIGUSR2 to a real-time one. */
  private static final byte[] MOVED_JVM_SIGNAL = "_JAVA_SR_SIGNUM=60".getBytes(UTF_8);

  private Signals() {}

  /** Returns in the JVM that has the signals blocked. Call it before anything has an effect. */
  public static void takeOver() throws IOException {
    if (System.getProperty(RESTARTED) != null) {
      return;
    }
    String descriptors = String.join(",", Descriptors.inherited());
    List<byte[]> command = new ArrayList<>(CStrings.ofSelf("cmdline"));
    command.removeFirst();
    command.addAll(
        0,
        Stream.of(LeanJvm.java(), "-Xrs", "-D" + RESTARTED + "=" + descriptors)
            .map(word -> word.getBytes(UTF_8))
            .toList());
    List<byte[]> environment = new ArrayList<>(CStrings.ofSelf("environ"));
    environment.add(MOVED_JVM_SIGNAL);
    NativeCalls.libc("pthread_sigmask", SIG_BLOCK, set(PASSED), 0);
    throw CStrings.exec(command, environment);
  }

  static List<String> callersDescriptors() {
    return List.of(System.getProperty(RESTARTED).split(",", -1));
  }

  /** The environment as the caller gave it. */
  static List<byte[]> callersEnvironment() {
    return CStrings.ofSelf("environ").stream()
        .filter(variable -> !Arrays.equals(variable, MOVED_JVM_SIGNAL))
        .toList();
  }

  /** Takes a signal that is waiting, or returns 0. */
  static int takePending() {
    return Math.max(
        0,
        NativeCalls.libc("sigtimedwait", set(PASSED), 0, Arena.global().allocate(16, 8).address()));
  }

  /** Calls back, on a thread of its own, for each signal that the terminal did not send. */
  static void forward(IntConsumer child) {
    MemorySegment origin = Arena.global().allocate(128, 8);
    long passed = set(PASSED);
    Thread.ofPlatform()
        .name("signals")
        .daemon()
        .start(
            () -> {
              while (true) {
                int signal = NativeCalls.libc("sigwaitinfo", passed, origin.address());
                boolean typed =
                    (signal == SIGINT || signal == SIGQUIT) && origin.get(JAVA_INT, 8) == SI_KERNEL;
                if (signal > 0 && !typed) {
                  child.accept(signal);
                }
              }
            });
  }

  static void dieOf(int signal) {
    NativeCalls.libc("pthread_sigmask", SIG_UNBLOCK, set(signal), 0);
    NativeCalls.libc("raise", signal);
  }

  static long set(int... signals) {
    long set = Arena.global().allocate(SET_BYTES, 8).address();
    for (int signal : signals) {
      NativeCalls.libc("sigaddset", set, signal);
    }
    return set;
  }
}
