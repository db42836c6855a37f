package org.gpuacct.cli.screen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.NativeCalls;
import org.gpuacct.host.Terminal;
import org.jline.keymap.BindingReader;
import org.jline.keymap.KeyMap;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal.Signal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.Curses;
import org.jline.utils.Display;
import org.jline.utils.InfoCmp.Capability;
import org.jline.utils.NonBlockingReader;

/** The terminal, taken over until this is closed or the process ends. */
final class Console implements AutoCloseable {
  private static final int SIGSTOP = 19;
  private static final long KEY_WAIT_MS = 100;

  private final org.jline.terminal.Terminal terminal;
  private final Terminal out;
  private final Attributes original;

  /** Written past the library, whose own shutdown hook may have closed the terminal already. */
  private final String farewell;

  private final Display display;
  private final BindingReader reader;
  private final KeyMap<Page.Key> keys = keys();
  private volatile boolean isInterrupted;
  private volatile boolean wantsSuspension;
  private boolean isTaken;
  private Terminal.Size drawn = new Terminal.Size(0, 0);

  Console(Terminal out) throws IOException {
    this.out = out;
    // Otherwise a chart's axes are sent in a character set that many terminals show as letters.
    System.setProperty(TerminalBuilder.PROP_DISABLE_ALTERNATE_CHARSET, "true");
    terminal =
        TerminalBuilder.builder()
            .system(true)
            .provider("ffm")
            .encoding(UTF_8)
            .graphemeCluster(false)
            .build();
    original = terminal.getAttributes();
    farewell =
        Stream.of(Capability.cursor_normal, Capability.exit_ca_mode)
            .flatMap(capability -> Stream.ofNullable(terminal.getStringCapability(capability)))
            .map(Curses::tputs)
            .collect(Collectors.joining());
    display = new Display(terminal, true);
    reader = new BindingReader(terminal.reader());
    terminal.handle(Signal.INT, _ -> isInterrupted = true);
    terminal.handle(Signal.QUIT, _ -> isInterrupted = true);
    terminal.handle(Signal.TSTP, _ -> wantsSuspension = true);
    Runtime.getRuntime().addShutdownHook(new Thread(this::giveBack));
    take();
  }

  Terminal.Size size() {
    org.jline.terminal.Size size = terminal.getSize();
    return new Terminal.Size(
        size.getColumns() > 0 ? size.getColumns() : 80, size.getRows() > 0 ? size.getRows() : 24);
  }

  /** Waits a moment for one. */
  Optional<Page.Key> key() throws IOException {
    if (wantsSuspension) {
      wantsSuspension = false;
      giveBack();
      NativeCalls.libc("raise", SIGSTOP);
      take();
      return Optional.of(Page.Key.OTHER);
    }
    int next = reader.peekCharacter(KEY_WAIT_MS);
    if (isInterrupted || next == NonBlockingReader.EOF) {
      return Optional.of(Page.Key.QUIT);
    }
    return next == NonBlockingReader.READ_EXPIRED
        ? Optional.empty()
        : Optional.ofNullable(reader.readBinding(keys, null, false));
  }

  /** Lines are cut at the edge, and only what has changed is sent. */
  synchronized void draw(List<AttributedString> lines, Terminal.Size size) {
    if (!isTaken) {
      return;
    }
    if (!size.equals(drawn)) {
      drawn = size;
      display.clear();
      display.resize(org.jline.terminal.Size.of(size.columns(), size.rows()));
    }
    display.update(
        lines.stream()
            .map(line -> line.columnSubSequence(0, size.columns()))
            .collect(Collectors.toCollection(ArrayList::new)),
        -1);
    terminal.flush();
  }

  @Override
  public void close() throws IOException {
    giveBack();
    terminal.close();
  }

  private synchronized void take() {
    Attributes raw = new Attributes(original);
    raw.setLocalFlags(EnumSet.of(Attributes.LocalFlag.ICANON, Attributes.LocalFlag.ECHO), false);
    raw.setControlChar(Attributes.ControlChar.VMIN, 1);
    raw.setControlChar(Attributes.ControlChar.VTIME, 0);
    terminal.setAttributes(raw);
    terminal.puts(Capability.enter_ca_mode);
    terminal.puts(Capability.cursor_invisible);
    drawn = new Terminal.Size(0, 0);
    isTaken = true;
  }

  private synchronized void giveBack() {
    if (isTaken) {
      isTaken = false;
      out.print(farewell);
      try {
        terminal.setAttributes(original);
      } catch (IllegalStateException _) {
        // In closing the terminal, the library has restored it.
      }
    }
  }

  private static KeyMap<Page.Key> keys() {
    KeyMap<Page.Key> keys = new KeyMap<>();
    keys.bind(Page.Key.UP, "k", "\033[A", "\033OA");
    keys.bind(Page.Key.DOWN, "j", "\033[B", "\033OB");
    keys.bind(Page.Key.PAGE_UP, "\033[5~");
    keys.bind(Page.Key.PAGE_DOWN, " ", "\033[6~");
    keys.bind(Page.Key.FIRST, "g", "\033[H", "\033OH", "\033[1~");
    keys.bind(Page.Key.LAST, "G", "\033[F", "\033OF", "\033[4~");
    keys.bind(Page.Key.OPEN, "\r", "\n", "p", "\033[C", "\033OC");
    keys.bind(Page.Key.BACK, "\033", "\177", "\b", "\033[D", "\033OD");
    keys.bind(Page.Key.SORT, "s");
    keys.bind(Page.Key.REVERSE, "r");
    keys.bind(Page.Key.NODES, "n");
    keys.bind(Page.Key.QUIT, "q", "Q", "\004");
    keys.setNomatch(Page.Key.OTHER);
    keys.setUnicode(Page.Key.OTHER);
    keys.setAmbiguousTimeout(KEY_WAIT_MS);
    return keys;
  }
}
