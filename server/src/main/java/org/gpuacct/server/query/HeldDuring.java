package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.TimeSet;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.RollupTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** What was held in some partitions at some times, such as while jobs waited. */
final class HeldDuring {
  /** Beyond these, samples would take seconds, and time is taken to be spread evenly instead. */
  private static final int MOST_OPENED = 200;

  private static final int MOST_READS = 2_000;

  /** A queue of a cluster. The name is empty where the scheduler has none. */
  record Partition(String cluster, String name) {
    static Partition of(String cluster, @Nullable String name) {
      return new Partition(cluster, Objects.requireNonNullElse(name, ""));
    }

    /** Stands for all of its cluster. No name has a line break. */
    Partition all() {
      return new Partition(cluster, "\n");
    }
  }

  /** One partition's sum over some times. */
  static final class Sum {
    final TimeSet times;
    double heldMs;
    double measuredMs;
    double idleMs;

    Sum(TimeSet times) {
      this.times = times;
    }

    private void add(GroupSum sum, double share) {
      heldMs += share * sum.heldMs();
      measuredMs += share * sum.usage().measuredMs();
      idleMs += share * sum.usage().idleUs() / 1e3;
    }
  }

  private final Tables tables;
  private final long nowMs;
  private final Map<Partition, List<Sum>> sums = new HashMap<>();
  private int reads;
  boolean isEstimate;

  HeldDuring(Tables tables, long nowMs) {
    this.tables = tables;
    this.nowMs = nowMs;
  }

  /** {@link #fill} works it out. */
  Sum want(Partition partition, TimeSet times) {
    Sum sum = new Sum(times);
    sums.computeIfAbsent(partition, _ -> new ArrayList<>()).add(sum);
    return sum;
  }

  /** The filter's period holds all the times. */
  void fill(AttemptFilter filter) {
    List<Long> opened = new ArrayList<>();
    List<RollupTable.Row> cut = new ArrayList<>();
    tables
        .rollups()
        .forEach(
            filter,
            row -> {
              List<Sum> own =
                  touched(
                      Partition.of(row.kind().cluster(), row.kind().partition()),
                      row.startMs(),
                      row.endMs());
              byte[] hours = row.hours();
              if (!own.isEmpty() && hours == null) {
                opened.add(row.id());
              } else if (hours != null
                  && own.stream()
                      .allMatch(
                          sum ->
                              sum.times.lengthMs(row.startMs(), row.endMs())
                                  == row.endMs() - row.startMs())) {
                own.forEach(
                    sum -> sum.add(HourlySums.inside(row, hours, row.startMs(), row.endMs()), 1));
              } else if (!own.isEmpty()) {
                cut.add(row);
              }
            });
    if (cut.size() <= MOST_OPENED) {
      cut.forEach(row -> opened.add(row.id()));
    } else {
      cut.forEach(this::addByHour);
    }
    tables.search().forEachLoose(filter, opened, this::add);
  }

  private List<Sum> touched(Partition partition, long fromMs, long toMs) {
    return Stream.of(partition, partition.all())
        .flatMap(one -> sums.getOrDefault(one, List.of()).stream())
        .filter(sum -> sum.times.lengthMs(fromMs, toMs) > 0)
        .toList();
  }

  private void addByHour(RollupTable.Row row) {
    List<Sum> own =
        touched(
            Partition.of(row.kind().cluster(), row.kind().partition()), row.startMs(), row.endMs());
    HourlySums.decode(Objects.requireNonNull(row.hours()))
        .sums()
        .forEach(
            (hourMs, inHour) -> {
              long fromMs = Math.max(hourMs, row.startMs());
              long toMs = Math.min(hourMs + HourlySums.HOUR_MS, row.endMs());
              own.forEach(sum -> addEvenly(sum, inHour, fromMs, toMs));
            });
  }

  private void addEvenly(Sum sum, GroupSum whole, long fromMs, long toMs) {
    double share = (double) sum.times.lengthMs(fromMs, toMs) / Math.max(1, toMs - fromMs);
    isEstimate |= share > 0 && share < 1;
    sum.add(whole, share);
  }

  private void add(AttemptRow attempt, List<AllocationRow> rows) {
    long untilMs = attempt.untilMs(nowMs);
    for (Sum sum :
        touched(
            Partition.of(attempt.cluster(), attempt.partitionName()), attempt.startMs(), untilMs)) {
      List<TimeRange> parts = sum.times.within(attempt.startMs(), untilMs);
      TimeRange whole = new TimeRange(attempt.startMs(), untilMs);
      reads +=
          parts.equals(List.of(whole))
              ? 0
              : parts.size() * (int) rows.stream().filter(row -> !row.isRecorded()).count();
      if (reads <= MOST_READS) {
        parts.forEach(part -> sum.add(inside(attempt, rows, part), 1));
      } else {
        addEvenly(sum, inside(attempt, rows, whole), whole.startMs(), whole.endMs());
      }
    }
  }

  private GroupSum inside(AttemptRow attempt, List<AllocationRow> rows, TimeRange range) {
    AttemptInPeriod part = new AttemptInPeriod(tables, range.startMs(), range.endMs(), nowMs);
    return part.sum(attempt, rows, part.parts(attempt, rows, _ -> true));
  }
}
