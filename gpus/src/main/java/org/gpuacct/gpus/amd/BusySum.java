package org.gpuacct.gpus.amd;

import java.util.List;
import org.gpuacct.gpus.BusyCounter;
import org.gpuacct.gpus.Window;
import org.jspecify.annotations.Nullable;

/**
 * The firmware's sum of busy percentages. It is believed only while the present percentage bears it
 * out, since a firmware may not keep it up, or count it on another scale.
 */
final class BusySum {
  private static final double WEIGHT_OF_LOOK = 0.2;
  private static final double CLEARLY_BUSY_PCT = 30;

  private final BusyCounter counter = new BusyCounter(1);
  private double meanPresentPct;
  private double meanSummedPct;

  /** The window since the last look; none where the present percentage must stand in. */
  List<Window> advance(long atMs, GpuMetrics.Activity now, @Nullable Long cycles) {
    Long sum = now.busySum();
    Long presentPct = now.busyPct();
    List<Window> windows =
        sum == null || sum == 0 || cycles == null ? List.of() : counter.advance(atMs, sum, cycles);
    if (windows.isEmpty() || presentPct == null || presentPct > 100) {
      return windows;
    }
    long permille = windows.getFirst().value();
    if (permille == Window.IMPOSSIBLE) {
      return List.of();
    }
    meanPresentPct += WEIGHT_OF_LOOK * (presentPct - meanPresentPct);
    meanSummedPct += WEIGHT_OF_LOOK * (permille / 10.0 - meanSummedPct);
    boolean standsStill = permille == 0 && presentPct > 0;
    boolean isFarTooLow = meanPresentPct > CLEARLY_BUSY_PCT && meanSummedPct < meanPresentPct / 4;
    return standsStill || isFarTooLow ? List.of() : windows;
  }
}
