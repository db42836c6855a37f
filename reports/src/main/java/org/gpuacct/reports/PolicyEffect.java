package org.gpuacct.reports;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;

/**
 * What the policy did in a period. Each count is of attempts.
 *
 * @param busyAgain of those warned, the ones that worked on an idle GPU afterwards
 * @param endedAfterWarning of the others, the ones that ended without being stopped
 * @param wouldWarn by rules that only record, as is {@code wouldStop}
 * @param assumption on which {@code freedGpuSeconds} rests
 */
public record PolicyEffect(
    Instant since,
    Instant until,
    int warned,
    int busyAgain,
    int endedAfterWarning,
    int snoozed,
    int stopped,
    double freedGpuSeconds,
    int wouldWarn,
    int wouldStop,
    String assumption) {
  /** One figure, in words. */
  public record Line(String label, String figure) {}

  public List<Line> lines() {
    List<Line> lines =
        new ArrayList<>(
            List.of(
                line("Jobs warned", warned),
                line("Busy again after a warning", busyAgain),
                line("Ended after a warning", endedAfterWarning),
                line("Snoozed", snoozed),
                line("Stopped", stopped),
                new Line("GPU-hours freed", Units.hours(freedGpuSeconds, 36_000))));
    if (wouldWarn + wouldStop > 0) {
      lines.addAll(
          List.of(
              line("Rules that only record would warn", wouldWarn),
              line("Rules that only record would stop", wouldStop)));
    }
    return lines;
  }

  private static Line line(String label, int count) {
    return new Line(label, String.valueOf(count));
  }

  public static Table<Line> table() {
    return new Table<Line>().text("WHAT", Line::label).figure("COUNT", Line::figure);
  }
}
