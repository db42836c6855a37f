package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;

/** Samples merged into quarter hours. Gaps stay where they were, and so does what is unknown. */
public final class QuarterHours {
  public static final long STEP_MS = 15 * 60_000;

  private static final List<Metric> KEPT =
      Stream.concat(
              Figure.in(Display.Place.LIVE).stream().map(Figure::metric),
              Stream.of(Metric.SHARE_USED_PERMILLE))
          .toList();

  /** All that charts and reports need of a sample. */
  public static final Set<Metric> METRICS =
      Stream.concat(KEPT.stream(), Stream.of(Metric.UNMEASURED_MS))
          .collect(Collectors.toUnmodifiableSet());

  private QuarterHours() {}

  /** Takes them in any order, also those that are merged already. */
  static List<Sample> merge(List<Sample> samples) {
    List<Sample> pieces = new ArrayList<>();
    samples.forEach(sample -> sample.cut(STEP_MS, pieces::add));
    pieces.sort(Comparator.comparingLong(Sample::startMs));
    List<Sample> merged = new ArrayList<>();
    int from = 0;
    for (int next = 1; next <= pieces.size(); next++) {
      if (next == pieces.size() || !goesOn(pieces.get(next - 1), pieces.get(next))) {
        merged.add(one(pieces.subList(from, next)));
        from = next;
      }
    }
    return merged;
  }

  private static boolean goesOn(Sample earlier, Sample later) {
    boolean isAlike = earlier.endMs() == later.startMs() && later.startMs() % STEP_MS != 0;
    for (Metric metric : KEPT) {
      isAlike &= earlier.has(metric) == later.has(metric);
    }
    return isAlike;
  }

  private static Sample one(List<Sample> run) {
    Usage sum = Usage.of(run);
    Sample first = run.getFirst();
    long spanMs = run.getLast().endMs() - first.startMs();
    Sample.Builder sample = Sample.over(first.startMs(), run.getLast().endMs());
    KEPT.forEach(metric -> sample.set(metric, sum.asOne(metric)));
    if (sum.measuredMs() > 0) {
      sample
          .set(Metric.UNMEASURED_MS, sum.measuredMs() < spanMs ? spanMs - sum.measuredMs() : null)
          .set(
              Metric.SHARE_USED_PERMILLE,
              first.has(Metric.SHARE_USED_PERMILLE)
                  ? Math.round((double) sum.usedUs() / sum.measuredMs())
                  : null);
    }
    return sample.build();
  }
}
