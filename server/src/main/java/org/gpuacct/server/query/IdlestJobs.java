package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.Usage;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.RollupTable;
import org.gpuacct.server.store.Tables;

/**
 * Finds a period's idlest attempts, and adds them to its sums. A roll-up is opened only if its
 * idlest attempt may be one of them.
 */
final class IdlestJobs {
  /** Of two that are level, the first on record ranks higher. */
  private record Rank(long wastedMs, long id) {
    static final Comparator<Rank> LOWEST_FIRST =
        Comparator.comparingLong(Rank::wastedMs).thenComparingLong(rank -> -rank.id());
  }

  private final Tables tables;
  private final AttemptFilter filter;
  private final int count;
  private final PeriodSums sums;
  private final PriorityQueue<Rank> highest = new PriorityQueue<>(Rank.LOWEST_FIRST);

  /** The most that attempts can have. Reading one is slow, so the highest are read first. */
  private final PriorityQueue<Rank> unread = new PriorityQueue<>(Rank.LOWEST_FIRST.reversed());

  IdlestJobs(Tables tables, AttemptFilter filter, int count, PeriodSums sums) {
    this.tables = tables;
    this.filter = filter;
    this.count = count;
    this.sums = sums;
  }

  /** -1 for what was not measured. */
  static long wastedMs(Usage usage) {
    Double seconds = usage.wastedSeconds();
    return seconds == null ? -1 : Math.round(seconds * 1000);
  }

  /** Returns their ids. The sums get some others too. */
  Set<Long> find() {
    if (RollupTable.canAnswer(filter)) {
      searchRollups();
      tables.search().walkLooseByWaste(filter, this::examine);
    } else {
      tables.search().walkByWaste(filter, this::examine);
    }
    return highest.stream().map(Rank::id).collect(Collectors.toSet());
  }

  private void searchRollups() {
    List<Rank> inside = new ArrayList<>();
    List<Long> unbounded = new ArrayList<>();
    tables
        .rollups()
        .forEach(
            filter,
            row -> {
              Long mostMs = row.mostWastedMs();
              // A part of an attempt may have more than the whole, from the quarter hours'
              // rounding.
              if (mostMs == null
                  || row.startMs() < filter.range().startMs()
                  || row.endMs() > filter.range().endMs()) {
                unbounded.add(row.id());
              } else {
                inside.add(new Rank(mostMs, row.id()));
              }
            });
    tables
        .search()
        .walkRollups(unbounded, filter, (id, mostMs) -> unread.add(new Rank(mostMs, id)));
    inside.sort(Rank.LOWEST_FIRST.reversed());
    for (Rank rollup : inside) {
      readDownTo(rollup.wastedMs());
      if (mayRank(rollup.wastedMs(), 0)) {
        tables
            .search()
            .walkRollups(
                List.of(rollup.id()),
                filter,
                (id, mostMs) -> {
                  unread.add(new Rank(mostMs, id));
                  readDownTo(rollup.wastedMs());
                  return mayRank(rollup.wastedMs(), id);
                });
      }
    }
    readDownTo(Long.MIN_VALUE);
  }

  private void readDownTo(long wastedMs) {
    while (!unread.isEmpty() && unread.element().wastedMs() >= wastedMs) {
      Rank next = unread.remove();
      examine(next.id(), next.wastedMs());
    }
  }

  private boolean mayRank(long wastedMs, long id) {
    return highest.size() < count
        || Rank.LOWEST_FIRST.compare(new Rank(wastedMs, id), highest.element()) > 0;
  }

  /** Returns whether it could rank. */
  private boolean examine(long id, long mostMs) {
    if (!mayRank(mostMs, id)) {
      return false;
    }
    for (GroupSum sum :
        sums.add(tables.attempts().get(id).orElseThrow(), tables.allocations().of(id))) {
      highest.add(new Rank(wastedMs(sum.usage()), id));
      if (highest.size() > count) {
        highest.remove();
      }
    }
    return true;
  }
}
