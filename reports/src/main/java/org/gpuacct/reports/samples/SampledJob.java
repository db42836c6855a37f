package org.gpuacct.reports.samples;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.reports.advice.Advisor;

/**
 * A job's report, and the samples behind it.
 *
 * @param samplesOf gives the samples of the report's GPU at a position, in order of time. It may
 *     ask the server, so that a large job is never in memory whole.
 */
public record SampledJob(JobReport report, IntFunction<List<Sample>> samplesOf) {

  /** Whether it was measured, and has no sample to show for that. */
  public boolean lacksSamples() {
    return report.measuredPct() > 0
        && IntStream.range(0, report.gpus().size()).allMatch(i -> samplesOf.apply(i).isEmpty());
  }

  /** For a job that no server has, and so has not reviewed. */
  public SampledJob reviewed(AdviceSettings settings, SchedulerSyntax phrases) {
    Advisor advisor = new Advisor(settings, phrases, settings.types().getOrDefault("", List.of()));
    long stalledMs =
        IntStream.range(0, report.gpus().size())
            .mapToObj(samplesOf)
            .flatMap(samples -> TimeRange.stalled(samples, settings.stallPowerPct()).stream())
            .mapToLong(TimeRange::lengthMs)
            .filter(ms -> ms >= settings.stallMs())
            .sum();
    return new SampledJob(
        advisor.review(
            report.withStalled(stalledMs / 1e3),
            requireNonNullElse(report.hosts(), List.of()),
            (position, fromMs, toMs) -> Sample.shownWithin(samplesOf.apply(position), fromMs, toMs),
            List.of()),
        samplesOf);
  }
}
