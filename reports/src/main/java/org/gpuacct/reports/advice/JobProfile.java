package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.GpuReport;

/**
 * How a job went over time. Only the busiest GPU is read whole; the others are read where it shows
 * something, to confirm it. That keeps a large, healthy job quick.
 */
final class JobProfile {
  private static final double EDGE_SHARE = 0.15;
  private static final int MAX_WITNESSES = 7;

  /** A start may hold a short warm-up, and be idle all the same. */
  private static final double EDGE_BELOW_PCT = 10;

  /** A stretch that holds for all the GPUs that the job used, and their sum over it. */
  record Stretch(TimeRange time, Usage usage) {}

  private final SampleSource series;
  private final List<GpuReport> gpus;
  private final List<Integer> used;
  private final AdviceSettings settings;

  /** Empty where the site has deleted the samples, and kept only the totals. */
  private final List<Sample> busiest;

  private final TimeRange working;

  /** Takes the positions of the GPUs that were used, the busiest first. */
  JobProfile(
      SampleSource series, List<GpuReport> gpus, List<Integer> used, AdviceSettings settings) {
    this.gpus = gpus;
    this.series = series;
    this.used = used;
    this.settings = settings;
    this.busiest = series.of(used.getFirst(), 0, Long.MAX_VALUE);
    this.working = busiest.isEmpty() ? new TimeRange(0, 0) : working(busiest);
  }

  Optional<Stretch> idleStart() {
    return busiest.isEmpty()
        ? Optional.empty()
        : edge(new TimeRange(busiest.getFirst().startMs(), working.startMs()));
  }

  Optional<Stretch> idleTail() {
    return busiest.isEmpty()
        ? Optional.empty()
        : edge(new TimeRange(working.endMs(), busiest.getLast().endMs()));
  }

  /**
   * The rank that the others wait for may have died, and be idle. Its usage is the busiest GPU's.
   */
  Optional<Stretch> stall() {
    return TimeRange.stalled(busiest, settings.stallPowerPct()).stream()
        .max(Comparator.comparingLong(TimeRange::lengthMs))
        .filter(spell -> spell.lengthMs() >= settings.stallMs())
        .filter(spell -> signals().allMatch(position -> isStillIn(position, spell)))
        .map(
            spell ->
                new Stretch(
                    spell, Usage.of(Sample.within(busiest, spell.startMs(), spell.endMs()))));
  }

  Optional<SawTooth> sawTooth() {
    return SawTooth.of(Sample.within(busiest, working.startMs(), working.endMs()));
  }

  /** The other GPUs, or as many as are quick to read, spread down to the least busy. */
  private Stream<Integer> signals() {
    int others = used.size() - 1;
    int count = Math.min(others, MAX_WITNESSES);
    return IntStream.rangeClosed(1, count).mapToObj(i -> used.get(i * others / count));
  }

  private boolean isStillIn(int position, TimeRange spell) {
    List<Sample> samples = series.of(position, 0, spell.endMs());
    return Stream.concat(
            TimeRange.stalled(samples, settings.stallPowerPct()).stream(),
            TimeRange.idle(samples, RunningSum.IDLE_BELOW_PCT).stream())
        .anyMatch(
            own -> own.endMs() - Math.max(own.startMs(), spell.startMs()) >= spell.lengthMs() / 2);
  }

  private Optional<Stretch> edge(TimeRange time) {
    if (time.lengthMs()
        < Math.max(
            (double) settings.idleEdgeMs(),
            EDGE_SHARE * (busiest.getLast().endMs() - busiest.getFirst().startMs()))) {
      return Optional.empty();
    }
    List<Usage> sums =
        used.stream()
            .map(
                position ->
                    series
                        .sum(position, time.startMs(), time.endMs())
                        .weighted(gpus.get(position).share()))
            .toList();
    return sums.stream()
            .allMatch(gpu -> requireNonNullElse(gpu.utilizationPct(), 100.0) < EDGE_BELOW_PCT)
        ? Optional.of(new Stretch(time, sums.stream().reduce(Usage.NONE, Usage::plus)))
        : Optional.empty();
  }

  /** What is left once each end has lost the part that lies furthest below half the mean. */
  private static TimeRange working(List<Sample> samples) {
    double levelPermille = requireNonNullElse(Usage.of(samples).utilizationPct(), 0.0) * 5;
    return new TimeRange(
        firstAtWork(samples, levelPermille).startMs(),
        firstAtWork(samples.reversed(), levelPermille).endMs());
  }

  private static Sample firstAtWork(List<Sample> samples, double levelPermille) {
    Sample first = samples.getFirst();
    double shortfall = 0;
    double most = 0;
    for (Sample sample : samples) {
      if (shortfall > most) {
        most = shortfall;
        first = sample;
      }
      shortfall +=
          (levelPermille - sample.getOrZero(Metric.UTILIZATION_PERMILLE)) * sample.measuredMs();
    }
    return first;
  }
}
