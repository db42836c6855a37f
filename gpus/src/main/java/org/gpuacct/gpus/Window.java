package org.gpuacct.gpus;

import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;

/** A mean value over a stretch of time. */
public record Window(long startMs, long endMs, long value) {
  /** The value of a window for which the driver gave an impossible figure. */
  public static final long IMPOSSIBLE = -1;

  public static void write(Encoder out, Window window) {
    out.number(window.startMs).number(window.endMs).number(window.value);
  }

  public static Window read(Decoder in) {
    return new Window(in.number(), in.number(), in.number());
  }
}
