package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Units;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * What else a GPU's samples say, where its utilization reads idle.
 *
 * @param freeWatts what the card draws when it is free, if that has been seen
 */
record SecondSignals(@Nullable Double freeWatts, double belowPct) {
  /** Cards that have not been seen free are taken to draw this part of their limit then. */
  private static final double FREE_PART_OF_LIMIT = 0.15;

  /** A loaded model keeps the clocks up, which costs this and a part of the way to the limit. */
  private static final double WAITING_WATTS = 50;

  private static final double WAITING_PART = 0.1;
  private static final double MOST_WAITING_PART = 0.5;

  /** Two counters of the same work differ by some points. */
  private static final double COUNTER_SLACK_PCT = 5;

  private static final List<Map.Entry<Metric, String>> COUNTERS =
      List.of(
          Map.entry(Metric.SM_PERMILLE, "SM activity"),
          Map.entry(Metric.BANDWIDTH_PERMILLE, "memory traffic"));

  static SecondSignals of(Tables tables, AllocationRow gpu, Rule rule) {
    return new SecondSignals(
        gpu.gpuId() == null ? null : tables.gpus().freeWatts(gpu.gpuId()), rule.belowPct());
  }

  /** What speaks for work after all, in words; null if nothing does. */
  @Nullable String objection(Sample sample) {
    Double watts = sample.ownWatts();
    Double mostWatts = mostIdleWatts(sample);
    if (watts != null && mostWatts != null && watts > mostWatts) {
      return "it draws "
          + Units.watts(watts)
          + ", and an idle one at most "
          + Units.watts(mostWatts);
    }
    for (Map.Entry<Metric, String> counter : COUNTERS) {
      double pct = sample.getOrZero(counter.getKey()) / 10.0;
      if (pct > belowPct + COUNTER_SLACK_PCT) {
        return "its " + counter.getValue() + " is " + Units.percent(pct);
      }
    }
    return null;
  }

  /**
   * The signals that can bear the utilization out. A slice's or a share's counters all have one
   * source, so they can object and not confirm.
   */
  List<String> present(Sample sample, AllocationRow gpu) {
    List<String> names = new ArrayList<>();
    if (sample.ownWatts() != null && mostIdleWatts(sample) != null) {
      names.add("power");
    }
    if (gpu.slice() == null && !gpu.isShared()) {
      COUNTERS.stream()
          .filter(counter -> sample.has(counter.getKey()))
          .forEach(counter -> names.add(counter.getValue()));
    }
    return names;
  }

  private @Nullable Double mostIdleWatts(Sample sample) {
    double limitWatts = sample.getOrZero(Metric.POWER_LIMIT_MILLIWATTS) / 1e3;
    if (limitWatts == 0) {
      return freeWatts == null
          ? null
          : Double.valueOf(most(freeWatts, freeWatts / FREE_PART_OF_LIMIT));
    }
    return most(requireNonNullElse(freeWatts, FREE_PART_OF_LIMIT * limitWatts), limitWatts);
  }

  /** The rule allows some work, and so its power. */
  private double most(double emptyWatts, double limitWatts) {
    double rangeWatts = Math.max(0, limitWatts - emptyWatts);
    return emptyWatts
        + Math.min(MOST_WAITING_PART * rangeWatts, WAITING_WATTS + WAITING_PART * rangeWatts)
        + rangeWatts * belowPct / 100;
  }
}
