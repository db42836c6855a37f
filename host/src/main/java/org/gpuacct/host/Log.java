package org.gpuacct.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.model.Units;

/** Messages, a line each on standard error. A logging library would cost memory on every node. */
public final class Log {
  /** The journal names the program itself, and reads a line's priority from its start. */
  private static final boolean IS_JOURNAL = isJournal();

  private Log() {}

  public static void say(String message) {
    System.err.println((IS_JOURNAL ? "" : "gpuacct: ") + Units.printable(message));
  }

  /** A fault, which `journalctl -p warning` shows. */
  public static void warn(String message) {
    say((IS_JOURNAL ? "<4>" : "") + message);
  }

  /** Children inherit the variable, even where their standard error leads elsewhere. */
  private static boolean isJournal() {
    String stream = System.getenv("JOURNAL_STREAM");
    try {
      return stream != null
          && Files.readSymbolicLink(Path.of("/proc/self/fd/2"))
              .toString()
              .equals("socket:[" + stream.substring(stream.indexOf(':') + 1) + "]");
    } catch (IOException closed) {
      return false;
    }
  }
}
