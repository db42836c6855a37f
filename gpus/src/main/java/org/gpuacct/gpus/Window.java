package org.gpuacct.gpus;

import java.util.List;
import org.gpuacct.model.Unit;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;

/** A mean value over a stretch of time. */
public record Window(long startMs, long endMs, long value) {
  /** The value of a window for which the driver gave an impossible figure. */
  public static final long IMPOSSIBLE = -1;

  /** The mean between two looks at a driver's counters. */
  public static List<Window> between(long startMs, long endMs, double percent) {
    // Two counters are not read at quite the same moment.
    long value =
        percent >= 0 && percent <= 102 ? Math.min(1000, Math.round(percent * 10)) : IMPOSSIBLE;
    return endMs > startMs ? List.of(new Window(startMs, endMs, value)) : List.of();
  }

  /** The same for a traffic. */
  public static List<Window> ofRate(long startMs, long endMs, double mibPerSecond) {
    long value =
        mibPerSecond >= 0 && mibPerSecond <= Unit.MIB_PER_SECOND.most()
            ? Math.round(mibPerSecond)
            : IMPOSSIBLE;
    return endMs > startMs ? List.of(new Window(startMs, endMs, value)) : List.of();
  }

  public static void write(Encoder out, Window window) {
    out.number(window.startMs).number(window.endMs).number(window.value);
  }

  public static Window read(Decoder in) {
    return new Window(in.number(), in.number(), in.number());
  }
}
