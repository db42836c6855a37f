package org.gpuacct.reports.advice;

import java.util.List;
import java.util.Map;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.reports.Finding;
import org.jspecify.annotations.Nullable;

/**
 * A site's thresholds. docs/reference/findings.md says what each does.
 *
 * @param links by the kind of finding
 * @param types those that the site names, by cluster; under the empty name, for all
 */
public record AdviceSettings(
    long shortestMs,
    double measuredPct,
    long idleEdgeMs,
    double starvedBelowPct,
    double lowBelowPct,
    double smBelowPct,
    double lagPoints,
    double smallerBelowPct,
    double memoryAbovePct,
    double throttledAbovePct,
    long stallMs,
    double stallPowerPct,
    Map<String, String> links,
    Map<String, List<SchedulerSyntax.GpuType>> types) {
  public static final AdviceSettings DEFAULT =
      new AdviceSettings(
          300_000, 90, 180_000, 70, 25, 15, 20, 50, 95, 10, 600_000, 30, Map.of(), Map.of());

  Finding finding(
      Finding.Kind kind,
      String title,
      String evidence,
      @Nullable Double gpuSeconds,
      String advice) {
    return new Finding(
        kind.word(),
        title,
        evidence,
        gpuSeconds == null ? null : Math.round(gpuSeconds / 3600 * 1e5) / 1e5,
        advice,
        links.get(kind.word()));
  }
}
