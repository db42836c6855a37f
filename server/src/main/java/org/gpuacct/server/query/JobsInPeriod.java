package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** A page of a list of jobs, with the figures of each one's part inside the filter's period. */
public record JobsInPeriod(Database database, Clocks clocks) {
  /** A job, and its part. */
  public record Row(JobReport job, PeriodRow inside) {}

  /** Where a job stands in the order of a figure. */
  private record Place(long id, @Nullable Double figure) {}

  public List<Row> list(AttemptFilter filter, Listing page) {
    long nowMs = clocks.wallMs();
    return database.read(
        tables -> {
          AttemptInPeriod inPeriod =
              new AttemptInPeriod(
                  tables,
                  requireNonNullElse(filter.sinceMs(), 0L),
                  requireNonNullElse(filter.untilMs(), Long.MAX_VALUE),
                  nowMs);
          Jobs.checkAfter(tables, filter, page);
          List<AttemptRow> attempts =
              EnumSet.of(Listing.Sort.UTILIZATION, Listing.Sort.IDLE, Listing.Sort.MEMORY)
                      .contains(page.sort())
                  ? byFigure(inPeriod, filter, page)
                  : tables.search().list(filter, page);

          return attempts.stream()
              .map(
                  attempt -> {
                    GroupSum sum = inside(inPeriod, attempt, tables.allocations().of(attempt.id()));
                    return new Row(
                        Jobs.report(tables, attempt, nowMs, Boolean.TRUE.equals(page.running())),
                        PeriodRow.of(
                            Group.ALL, 1, sum.heldMs(), 0, sum.usage(), null, EnergyRates.NONE));
                  })
              .toList();
        });
  }

  /**
   * The store has only whole jobs' totals, so each job is looked at, and a page of them is kept.
   */
  private static List<AttemptRow> byFigure(
      AttemptInPeriod inPeriod, AttemptFilter filter, Listing page) {
    Tables tables = inPeriod.tables();
    Comparator<Double> way =
        page.isAscending() ? Comparator.naturalOrder() : Comparator.reverseOrder();
    Comparator<Place> order =
        Comparator.comparing(Place::figure, Comparator.nullsLast(way))
            .thenComparingLong(place -> -place.id());
    Long afterId = page.after();
    Place after =
        afterId == null
            ? null
            : place(
                inPeriod,
                page,
                tables.attempts().get(afterId).orElseThrow(),
                tables.allocations().of(afterId));
    NavigableSet<Place> first = new TreeSet<>(order);
    tables
        .search()
        .forEach(
            filter,
            page,
            (attempt, rows) -> {
              Place place = place(inPeriod, page, attempt, rows);
              if ((after == null || order.compare(place, after) > 0)
                  && first.add(place)
                  && first.size() > page.limit()) {
                first.removeLast();
              }
            });
    return first.stream().map(place -> tables.attempts().get(place.id()).orElseThrow()).toList();
  }

  private static Place place(
      AttemptInPeriod inPeriod, Listing page, AttemptRow attempt, List<AllocationRow> rows) {
    Usage usage = inside(inPeriod, attempt, rows).usage();
    Number figure =
        switch (page.sort()) {
          case UTILIZATION -> usage.usedPct();
          case IDLE -> usage.wastedSeconds();
          default -> usage.memoryPeakBytes();
        };
    return new Place(attempt.id(), figure == null ? null : figure.doubleValue());
  }

  private static GroupSum inside(
      AttemptInPeriod inPeriod, AttemptRow attempt, List<AllocationRow> rows) {
    return inPeriod.sum(attempt, rows, inPeriod.parts(attempt, rows, _ -> true));
  }
}
