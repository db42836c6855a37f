package org.gpuacct.agent.sampler;

import java.util.ArrayDeque;
import java.util.Deque;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.gpus.Window;
import org.jspecify.annotations.Nullable;

/** One quantity over time, as windows that do not overlap. Between windows it is unknown. */
final class Signal {
  /** The known part of a span, and the quantity times milliseconds over it. */
  record Integral(long knownMs, long valueMs) {
    @Nullable Long mean() {
      return knownMs == 0 ? null : Math.round((double) valueMs / knownMs);
    }
  }

  private final Deque<Window> windows = new ArrayDeque<>();
  private long untilMs;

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
      long insideMs =
          Math.max(0, Math.min(toMs, window.endMs()) - Math.max(fromMs, window.startMs()));
      knownMs += insideMs;
      valueMs += insideMs * window.value();
      if (window.endMs() > toMs) {
        windows.addFirst(new Window(toMs, window.endMs(), window.value()));
      }
    }
    return new Integral(knownMs, valueMs);
  }

  void save(Encoder out) {
    out.number(untilMs).list(windows, Window::write);
  }

  void restore(Decoder in) {
    untilMs = in.number();
    windows.addAll(in.list(Window::read));
  }
}
