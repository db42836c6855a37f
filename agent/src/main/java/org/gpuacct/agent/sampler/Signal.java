package org.gpuacct.agent.sampler;

import java.util.ArrayDeque;
import java.util.Deque;
import org.gpuacct.gpus.Window;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.jspecify.annotations.Nullable;

/** One quantity over time, as windows that do not overlap. Between windows it is unknown. */
final class Signal {
  /** The known part of a span, and the quantity times milliseconds over it. */
  record Integral(long knownMs, long valueMs) {
    @Nullable Long mean() {
      return knownMs == 0 ? null : Math.round((double) valueMs / knownMs);
    }
  }

  private static final long FULL_PERMILLE = 1000;

  private final boolean isShareOfTime;
  private final Deque<Window> windows = new ArrayDeque<>();
  private long untilMs;
  private @Nullable Window last;

  Signal(boolean isShareOfTime) {
    this.isShareOfTime = isShareOfTime;
  }

  /** Where the last window ended, also if its value was impossible. */
  long untilMs() {
    return untilMs;
  }

  /** Adds the part of a window that is new, and returns whether there was one. */
  boolean add(long startMs, long endMs, long value) {
    long fromMs = Math.max(startMs, untilMs);
    if (endMs <= fromMs) {
      return false;
    }
    if (value != Window.IMPOSSIBLE) {
      windows.add(new Window(fromMs, endMs, value));
    }
    untilMs = endMs;
    return true;
  }

  /** Integrates a span, and forgets all that lies before its end. */
  Integral take(long fromMs, long toMs) {
    long knownMs = 0;
    long valueMs = 0;
    while (!windows.isEmpty() && windows.getFirst().startMs() < toMs) {
      Window window = windows.removeFirst();
      if (window.endMs() > toMs) {
        window = divide(window, toMs);
      }
      long insideMs = Math.max(0, window.endMs() - Math.max(fromMs, window.startMs()));
      knownMs += insideMs;
      valueMs += insideMs * window.value();
      last = window;
    }
    return new Integral(knownMs, valueMs);
  }

  /**
   * Returns a window's part before a cut, and puts the rest back. Where a job starts or ends, the
   * load steps. So a share of time stays at its level up to the cut, as far as the window's mean
   * allows; an even division would give each job some of its neighbour's work.
   */
  private Window divide(Window window, long cutMs) {
    long beforeMs = cutMs - window.startMs();
    long afterMs = window.endMs() - cutMs;
    long total = window.value() * (beforeMs + afterMs);
    long before =
        isShareOfTime && last != null && last.endMs() == window.startMs()
            ? Math.clamp(last.value() * beforeMs, total - FULL_PERMILLE * afterMs, total)
            : window.value() * beforeMs;
    windows.addFirst(
        new Window(cutMs, window.endMs(), Math.round((double) (total - before) / afterMs)));
    return new Window(window.startMs(), cutMs, Math.round((double) before / beforeMs));
  }

  void save(Encoder out) {
    out.number(untilMs).list(windows, Window::write);
  }

  void restore(Decoder in) {
    untilMs = in.number();
    windows.addAll(in.list(Window::read));
  }
}
