package org.gpuacct.host.text;

import java.nio.file.Path;
import java.util.function.DoubleSupplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Terminal;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Units;

/** A bar on standard error, if that is a terminal and the work takes a while. */
public final class Progress implements AutoCloseable {
  private static final long DRAW_EVERY_MS = 250;
  private static final int BAR_WIDTH = 24;

  private final Worker drawer = new Worker("progress bar", this::draw);
  private final Terminal terminal = Terminal.standardError();
  private final String label;
  private final DoubleSupplier share;
  private final long startMs = Clocks.SYSTEM.monotonicMs();
  private volatile boolean isDrawn;

  /** Takes what tells the share that is done, or NaN where the whole is not known. */
  public Progress(String label, DoubleSupplier share) {
    this.label = label;
    this.share = share;
    if (terminal.isTerminal() && !"dumb".equals(System.getenv("TERM"))) {
      drawer.start();
    }
  }

  public static Progress ofReading(TextInput input, Path file, String place) {
    long sizeBytes = TextInput.sizeBytes(file);
    return new Progress(
        place + input.name(),
        () -> sizeBytes == 0 ? Double.NaN : (double) input.readBytes() / sizeBytes);
  }

  @Override
  public void close() {
    drawer.close();
    terminal.print(isDrawn ? "\r\033[K" : "");
  }

  private long draw() {
    long elapsedMs = Clocks.SYSTEM.monotonicMs() - startMs;
    if (elapsedMs >= DRAW_EVERY_MS) {
      double done = Math.min(1, share.getAsDouble());
      int filled = (int) (done * BAR_WIDTH);
      String bar =
          Double.isNaN(done)
              ? ""
              : "["
                  + "#".repeat(filled)
                  + "-".repeat(BAR_WIDTH - filled)
                  + "] "
                  + (int) (100 * done)
                  + "% ";
      terminal.print(
          "\r"
              + Units.shortened(
                  bar + Units.span(elapsedMs / 1e3) + "  " + label,
                  Math.max(2, terminal.lineLimit() - 1))
              + "\033[K");
      isDrawn = true;
    }
    return DRAW_EVERY_MS;
  }
}
