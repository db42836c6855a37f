package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * A step of a job, or all the time that it marked with one name.
 *
 * @param kind step or mark
 * @param step the scheduler's number for it; null for a mark
 */
public record PhaseReport(
    String kind,
    @Nullable String step,
    String name,
    Instant start,
    double elapsedSeconds,
    double gpuSeconds,
    @Nullable Double utilizationPct,
    @Nullable Double idleGpuSeconds,
    double measuredPct,
    @Nullable Long memoryPeakBytes,
    @Nullable Double energyJoules,
    List<Span> spans) {
  /** One time that it lasted. */
  public record Span(long sinceMs, long untilMs) {}

  public static PhaseReport of(Phase first, List<Span> spans, Summary sum) {
    Usage usage = sum.usage();
    return new PhaseReport(
        first.isMark() ? "mark" : "step",
        first.isMark() ? null : first.id(),
        first.name(),
        Units.toSecond(spans.getFirst().sinceMs()),
        spans.stream().mapToLong(span -> span.untilMs - span.sinceMs).sum() / 1e3,
        sum.heldMs() / 1e3,
        Rounding.rounded(usage.utilizationPct()),
        Rounding.rounded(usage.idleSeconds()),
        sum.measuredPct(),
        usage.memoryPeakBytes(),
        usage.energyJoules(),
        spans);
  }

  public String label() {
    return step == null ? name : "step " + step + " " + name;
  }

  public static Table<PhaseReport> table() {
    return new Table<PhaseReport>()
        .text("PHASE", phase -> Units.shortened(phase.label(), 30))
        .figure("TIMES", phase -> phase.spans.size())
        .ifAny(phase -> phase.spans.size() > 1)
        .figure("TIME", phase -> Units.span(phase.elapsedSeconds))
        .figure("UTIL", phase -> Units.percent(phase.utilizationPct))
        .labelled("Utilization")
        .figure("PEAK MEM", phase -> Units.bytes(phase.memoryPeakBytes))
        .labelled("Peak memory")
        .figure("ENERGY", phase -> Units.energy(phase.energyJoules))
        .figure("MEASURED", phase -> Units.percent(phase.measuredPct));
  }
}
