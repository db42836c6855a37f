package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.PhaseReport;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** Works out the figures of a job's steps and marks from its samples. */
final class PhaseFigures {
  /** A job with more is not read whole, but a phase at a time. */
  private static final long MOST_SAMPLES_READ_WHOLE = 200_000;

  private static final int MOST_READS = 1_024;

  /** A phase that has so much of a GPU's time has its totals. */
  private static final double NEARLY_ALL = 0.999;

  private record Timed(Phase first, List<PhaseReport.Span> spans) {}

  private final Tables tables;
  private final List<AllocationRow> rows;
  private final long nowMs;
  private final boolean isReadWhole;
  private final Map<Long, List<Sample>> samplesByRow = new HashMap<>();
  private int readsLeft = MOST_READS;

  private PhaseFigures(Tables tables, AttemptRow attempt, long nowMs) {
    this.tables = tables;
    this.nowMs = nowMs;
    rows = tables.allocations().of(attempt.id()).stream().filter(row -> !row.isRecorded()).toList();
    isReadWhole =
        rows.stream().mapToLong(row -> row.heldMs(nowMs) / Math.max(1_000, row.intervalMs())).sum()
                <= MOST_SAMPLES_READ_WHOLE
            && rows.stream().noneMatch(row -> tables.chunks().mayHaveExpired(attempt, row));
  }

  /** The marks, and then the steps, each in order of their first start. */
  static List<PhaseReport> of(Tables tables, AttemptRow attempt, long nowMs) {
    List<Phase> phases = tables.phases().of(attempt);
    if (phases.isEmpty()) {
      return List.of();
    }
    long endMs = attempt.untilMs(nowMs);
    Stream<Timed> steps =
        phases.stream()
            .filter(phase -> !phase.isMark())
            .map(
                step ->
                    new Timed(
                        step,
                        List.of(
                            new PhaseReport.Span(
                                step.startMs(),
                                Math.max(
                                    step.startMs(), requireNonNullElse(step.endMs(), endMs))))));
    List<Phase> marks = new ArrayList<>(phases.stream().filter(Phase::isMark).toList());
    if (marks.size() >= Phase.MAX_PER_ATTEMPT) {
      marks.add(
          Phase.mark(
              attempt.key(),
              "(after " + Phase.MAX_PER_ATTEMPT + " marks, the limit)",
              marks.removeLast().startMs()));
    }
    return Stream.concat(marked(marks, endMs).stream(), steps)
        .map(new PhaseFigures(tables, attempt, nowMs)::report)
        .toList();
  }

  /** Several processes may set the same mark, which then goes on. */
  private static Collection<Timed> marked(List<Phase> marks, long endMs) {
    Map<String, Timed> byName = new LinkedHashMap<>();
    for (int from = 0, to = 0; from < marks.size(); from = to) {
      Phase mark = marks.get(from);
      while (to < marks.size() && marks.get(to).name().equals(mark.name())) {
        to++;
      }
      if (!mark.name().isBlank()) {
        byName
            .computeIfAbsent(mark.name(), _ -> new Timed(mark, new ArrayList<>()))
            .spans
            .add(
                new PhaseReport.Span(
                    mark.startMs(),
                    Math.max(mark.startMs(), to < marks.size() ? marks.get(to).startMs() : endMs)));
      }
    }
    return byName.values();
  }

  private PhaseReport report(Timed phase) {
    List<AllocationRow> own =
        rows.stream()
            .filter(
                row -> phase.first.nodes().isEmpty() || phase.first.nodes().contains(row.node()))
            .toList();
    boolean isAffordable = isReadWhole || own.size() * phase.spans.size() <= readsLeft;
    Summary sum = Summary.NONE;
    for (AllocationRow row : own) {
      for (PhaseReport.Span span : phase.spans) {
        long fromMs = Math.max(span.sinceMs(), row.startMs());
        long toMs = Math.min(span.untilMs(), row.heldUntilMs(nowMs));
        if (fromMs < toMs) {
          sum =
              sum.plus(
                  Summary.of(
                      row.share(),
                      row.amendments().heldMs(fromMs, toMs),
                      isAffordable
                          ? row.withSuspended(usage(row, fromMs, toMs), fromMs, toMs, nowMs)
                          : Usage.NONE));
        }
      }
    }
    return PhaseReport.of(phase.first, phase.spans, sum);
  }

  private Usage usage(AllocationRow row, long fromMs, long toMs) {
    if (isReadWhole) {
      return Usage.of(
          inside(
              samplesByRow.computeIfAbsent(
                  row.id(), _ -> tables.held().list(row, 0, Long.MAX_VALUE)),
              fromMs,
              toMs));
    }
    if (toMs - fromMs >= NEARLY_ALL * (row.heldUntilMs(nowMs) - row.startMs())) {
      return row.summed();
    }
    readsLeft--;
    List<Sample> samples = new ArrayList<>();
    tables.held().readQuarterHours(row, fromMs, toMs, samples::addAll);
    return Usage.of(samples);
  }

  private static List<Sample> inside(List<Sample> samples, long fromMs, long toMs) {
    int found =
        Collections.binarySearch(
            samples, Sample.over(fromMs, fromMs).build(), Comparator.comparingLong(Sample::endMs));
    List<Sample> parts = new ArrayList<>();
    for (int i = found < 0 ? -found - 1 : found;
        i < samples.size() && samples.get(i).startMs() < toMs;
        i++) {
      Sample whole = samples.get(i);
      for (Sample part : Sample.within(List.of(whole), fromMs, toMs)) {
        parts.add(i == 0 || part.equals(whole) ? part : withStep(part, whole, samples.get(i - 1)));
      }
    }
    return parts;
  }

  /**
   * The load steps where a phase starts. So it keeps its earlier level up to there, as far as the
   * sample's mean allows.
   */
  private static Sample withStep(Sample part, Sample whole, Sample before) {
    if (whole.measuredMs() < whole.durationMs()
        || whole.has(Metric.SHARE_USED_PERMILLE)
        || before.measuredMs() == 0
        || before.endMs() != whole.startMs()) {
      return part;
    }
    long total = whole.usedPermille() * whole.durationMs();
    LongUnaryOperator busyUntil =
        ms ->
            Math.clamp(
                before.usedPermille() * (ms - whole.startMs()),
                total - 1000 * (whole.endMs() - ms),
                total);
    long busy = busyUntil.applyAsLong(part.endMs()) - busyUntil.applyAsLong(part.startMs());
    return part.toBuilder()
        .set(
            Metric.UTILIZATION_PERMILLE,
            Math.min(1000, Math.round((double) busy / part.durationMs())))
        .build();
  }
}
