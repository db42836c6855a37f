package org.gpuacct.server.web;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.gpuacct.model.Units;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.server.api.Request;
import org.jspecify.annotations.Nullable;

/**
 * The columns by which a table of members or accounts can be sorted. What is unknown comes last.
 */
public enum UsageOrder {
  NAME,
  JOBS,
  HELD,
  IDLE,
  UTILIZATION,
  MEASURED,
  ENERGY;

  static List<PeriodRow> sorted(List<PeriodRow> rows, Request request) {
    UsageOrder order = of(request);
    boolean isAscending = isAscending(request);
    Comparator<PeriodRow> byName =
        Comparator.comparing(row -> Units.text(row.user()) + Units.text(row.account()));
    return rows.stream()
        .sorted(
            order == NAME
                ? isAscending ? byName : byName.reversed()
                : Comparator.comparing(
                    order::figure,
                    Comparator.nullsLast(
                        isAscending
                            ? Comparator.<Double>naturalOrder()
                            : Comparator.<Double>reverseOrder())))
        .toList();
  }

  public static UsageOrder of(Request request) {
    return request.word("sort", HELD);
  }

  public static boolean isAscending(Request request) {
    return "asc".equals(request.text("order"));
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  private @Nullable Double figure(PeriodRow row) {
    Double idleSeconds = row.idleGpuSeconds();
    return switch (this) {
      case NAME, HELD -> row.gpuSeconds();
      case JOBS -> (double) row.jobs();
      case IDLE ->
          idleSeconds == null
              ? null
              : Double.valueOf(idleSeconds + requireNonNullElse(row.stalledGpuSeconds(), 0.0));
      case UTILIZATION -> row.utilizationPct();
      case MEASURED -> row.measuredPct();
      case ENERGY -> row.energyJoules();
    };
  }
}
