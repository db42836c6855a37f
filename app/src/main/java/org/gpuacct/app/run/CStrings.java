package org.gpuacct.app.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.host.NativeCalls;
import org.gpuacct.model.Failure;

/** Arguments and variables as the kernel has them: bytes, which need not be text in any locale. */
public final class CStrings {
  private CStrings() {}

  /** Reads this process's {@code cmdline} or {@code environ}. */
  public static List<byte[]> ofSelf(String file) {
    try {
      String[] words =
          new String(Files.readAllBytes(Path.of("/proc/self", file)), ISO_8859_1).split("\0", -1);
      return Stream.of(words)
          .limit(words.length - 1L)
          .map(word -> word.getBytes(ISO_8859_1))
          .toList();
    } catch (IOException e) {
      throw new Failure("/proc cannot be read (" + Failure.reason(e) + "); mount it", e);
    }
  }

  /** Replaces this process, under the same id. It returns only if that fails. */
  public static Failure exec(List<byte[]> command, List<byte[]> environment) {
    NativeCalls.libc("execve", string(command.getFirst()), array(command), array(environment));
    return new Failure(
        new String(command.getFirst(), UTF_8) + " cannot be started; check the Java installation");
  }

  /** Returns the address of a copy that ends in a zero and is never freed. */
  static long string(byte[] word) {
    return Arena.global().allocateFrom(JAVA_BYTE, Arrays.copyOf(word, word.length + 1)).address();
  }

  static long array(List<byte[]> words) {
    return Arena.global()
        .allocateFrom(
            JAVA_LONG,
            Arrays.copyOf(words.stream().mapToLong(CStrings::string).toArray(), words.size() + 1))
        .address();
  }
}
