package org.gpuacct.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.model.Failure;

/** Where a report goes, and what can be shown there. */
public record Terminal(PrintStream stream, int descriptor) {

  private static final int TIOCGWINSZ = 0x5413;

  /** Columns and rows. */
  public record Size(int columns, int rows) {}

  public static Terminal standardOutput() {
    return new Terminal(new PrintStream(new FileOutputStream(FileDescriptor.out), false, UTF_8), 1);
  }

  public static Terminal standardError() {
    return new Terminal(new PrintStream(new FileOutputStream(FileDescriptor.err), false, UTF_8), 2);
  }

  /** A reader that has gone, as `head` does, is no fault. A full disk is. */
  public void print(String text) {
    stream.print(text);
    if (stream.checkError() && !target().startsWith("pipe:") && !target().startsWith("socket:")) {
      throw new Failure("the output could not be written; check that its disk has room");
    }
  }

  /** If this is a file, as after {@code > token}, only its owner may read it from now on. */
  public void closeToOthers() {
    if (Files.isRegularFile(Path.of("/proc/self/fd/" + descriptor))) {
      NativeCalls.libc("fchmod", descriptor, 0600);
    }
  }

  public boolean isClosed() {
    return stream.checkError();
  }

  /** Whether keys can be read and a screen drawn. */
  public boolean isInteractive() {
    return isTerminal()
        && new Terminal(stream, 0).isTerminal()
        && !variable("TERM").matches("dumb|");
  }

  public boolean hasColour() {
    return variable("NO_COLOR").isEmpty() && !variable("TERM").equals("dumb") && isTerminal();
  }

  public boolean hasUnicode() {
    return System.getProperty("native.encoding").equals("UTF-8");
  }

  /** Where a line would wrap. In a pipe or a file, none does. */
  public int lineLimit() {
    return isTerminal() ? size().columns() : Integer.MAX_VALUE;
  }

  public Size size() {
    int columns = 0;
    int rows = 0;
    if (isTerminal()) {
      MemorySegment window = Arena.global().allocate(8, 8);
      NativeCalls.libc("ioctl", descriptor, TIOCGWINSZ, window.address());
      rows = window.get(ValueLayout.JAVA_SHORT, 0);
      columns = window.get(ValueLayout.JAVA_SHORT, 2);
    }
    if (variable("COLUMNS").matches("[1-9]\\d{0,3}")) {
      columns = Integer.parseInt(variable("COLUMNS"));
    }
    return new Size(columns > 0 ? columns : 80, rows > 0 ? rows : 40);
  }

  public boolean isTerminal() {
    return target().startsWith("/dev/pts/") || target().startsWith("/dev/tty");
  }

  private String target() {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
    } catch (IOException closed) {
      return "";
    }
  }

  private static String variable(String name) {
    return requireNonNullElse(System.getenv(name), "");
  }
}
