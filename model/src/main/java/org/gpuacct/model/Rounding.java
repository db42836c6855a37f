package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/** Figures are given to three decimals, and the points of a curve to one. */
public final class Rounding {
  private Rounding() {}

  public static @Nullable Double rounded(@Nullable Double value) {
    return value == null ? null : Math.round(value * 1000) / 1000.0;
  }

  public static double percent(long partMs, long wholeMs) {
    return wholeMs <= 0
        ? 0
        : Math.round(Math.min(1.0, (double) partMs / wholeMs) * 100_000) / 1000.0;
  }

  public static @Nullable Double tenths(@Nullable Double value) {
    return value == null ? null : Math.round(value * 10) / 10.0;
  }
}
