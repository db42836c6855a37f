package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** The reports over a period. */
public record PeriodView(Format format, int width) {
  private static final String CAVEAT =
      "Idle is measured time in which no kernel ran; unmeasured time is never idle.\nThese figures are measured use, not the billed balance.\n";

  public String account(AccountReport report, boolean withRecords) {
    return format.render(
        report,
        PeriodRow.class,
        withRecords ? report.records() : report.users(),
        () -> account(report));
  }

  private String account(AccountReport report) {
    return Units.printable(
            "Account "
                + report.account()
                + (report.subAccounts().isEmpty()
                    ? ""
                    : " (with " + String.join(", ", report.subAccounts()) + ")"))
        + period(report.since(), report.until())
        + table(
            report.users(),
            report.total(),
            report.users().stream().anyMatch(row -> row.period() != null)
                ? List.of("period", "user")
                : List.of("user"),
            report.currency(),
            false)
        + (report.records().isEmpty()
            ? ""
            : "\n" + table(report.records(), null, List.of("job"), report.currency(), false))
        + report.budgets().stream()
            .map(budget -> "\n" + budget.text() + "\n")
            .collect(Collectors.joining())
        + notes(report.total(), report.simulated(), report.jobsWithUnknownShare());
  }

  public String accounts(Ranking accounts) {
    return ranking(accounts, "Accounts", false);
  }

  public String waste(Ranking waste) {
    Ranking.Coverage coverage = waste.coverage();
    String opening =
        coverage == null || format != Format.TABLE
            ? ""
            : "gpuacct measured "
                + Units.hours(coverage.measuredGpuSeconds(), coverage.schedulerGpuSeconds())
                + " of the scheduler's "
                + Units.hours(coverage.schedulerGpuSeconds(), coverage.schedulerGpuSeconds())
                + " GPU-hours ("
                + Units.percent(coverage.measuredPct())
                + ").\n\n";
    return opening
        + ranking(waste, "Wasted GPU-hours by " + String.join(" and ", waste.by()), true);
  }

  private String ranking(Ranking ranking, String title, boolean withTrend) {
    return format.render(
        ranking,
        PeriodRow.class,
        ranking.rows(),
        () ->
            title
                + period(ranking.since(), ranking.until())
                + table(
                    ranking.rows(), ranking.total(), ranking.by(), ranking.currency(), withTrend)
                + (withTrend && !ranking.rows().isEmpty() ? trendNote(ranking) : "")
                + notes(ranking.total(), ranking.simulated(), ranking.jobsWithUnknownShare()));
  }

  private static String trendNote(Ranking ranking) {
    return "\nTREND is the change in idle GPU-hours from the period before."
        + (ranking.recordsBegin() == null
            ? ""
            : "\nA cluster's records begin at "
                + Units.minute(ranking.recordsBegin())
                + ", too late for that.");
  }

  private static String period(Instant since, Instant until) {
    return ", " + Units.minute(since) + " to " + Units.minute(until) + "\n\n";
  }

  private static String notes(PeriodRow total, boolean simulated, int unknownShares) {
    if (total.jobs() == 0) {
      return "";
    }
    return "\n"
        + (requireNonNullElse(total.stalledGpuSeconds(), 0.0) > 0
            ? "Stalled GPU-hours read as busy, at near-idle power. They count as waste too.\n"
            : "")
        + CAVEAT
        + (total.energyKwh() != null && total.energyMeasuredPct() < 99
            ? "Energy is known for "
                + Units.percent(total.energyMeasuredPct())
                + " of the time held.\n"
            : "")
        + Caveats.ofImports(total).map(note -> note + "\n").orElse("")
        + Caveats.ofUnknownShares(unknownShares).map(note -> note + "\n").orElse("")
        + (simulated ? Caveats.SIMULATED + "\n" : "");
  }

  @SuppressWarnings("ReferenceEquality")
  private String table(
      List<PeriodRow> groups,
      @Nullable PeriodRow total,
      List<String> by,
      @Nullable String currency,
      boolean withTrend) {
    if (groups.isEmpty()) {
      return "No job that matches held a GPU in that time.\n";
    }
    List<PeriodRow> rows = Stream.concat(groups.stream(), Stream.ofNullable(total)).toList();
    // A lone group with no label equals the total.
    Predicate<PeriodRow> isTotal = row -> row == total;
    Table<PeriodRow> table = new Table<>();
    Map<String, Function<PeriodRow, @Nullable String>> labels = labels(groups, by);
    String first = labels.keySet().iterator().next();
    labels.forEach(
        (heading, cell) ->
            table.text(
                heading,
                row ->
                    isTotal.test(row)
                        ? (heading.equals(first) ? "Total" : "")
                        : Units.text(cell.apply(row))
                            + (heading.equals(first) && row.importedGpuSeconds() > 0 ? " *" : "")));
    if (!by.contains("job")) {
      table.figure("JOBS", PeriodRow::jobs);
    }
    addFigures(table, rows, currency, withTrend);
    boolean allMeasured = rows.stream().allMatch(row -> row.measuredPct() >= 99 || row.jobs() == 0);
    return table
        .expendable(
            allMeasured ? "MEASURED" : "",
            "START",
            "STATE",
            "CO2 KG",
            "PEAK MEM",
            "NAME",
            "JOBS",
            "KWH",
            currency == null ? "ELECTRICITY" : "ELECTRICITY " + Units.text(currency))
        .render(rows, width);
  }

  private static void addFigures(
      Table<PeriodRow> table, List<PeriodRow> rows, @Nullable String currency, boolean withTrend) {
    double mostSeconds = largest(rows, PeriodRow::gpuSeconds);
    table
        .figure("GPU-H", row -> Units.hours(row.gpuSeconds(), mostSeconds))
        .figure("UTIL", row -> Units.percent(row.utilizationPct()))
        .figure("IDLE GPU-H", row -> Units.hours(row.idleGpuSeconds(), mostSeconds));
    if (largest(rows, PeriodRow::suspendedGpuSeconds) > 0) {
      table.figure("SUSPENDED", row -> Units.hours(row.suspendedGpuSeconds(), mostSeconds));
    }
    if (largest(rows, PeriodRow::stalledGpuSeconds) > 0) {
      table.figure("STALLED", row -> Units.hours(row.stalledGpuSeconds(), mostSeconds));
    }
    if (withTrend) {
      table.figure("TREND", row -> trend(row, mostSeconds));
    }
    table.figure(
        "MEASURED", row -> row.jobs() == 0 ? Units.UNKNOWN : Units.percent(row.measuredPct()));
    if (!withTrend) {
      table.figure("PEAK MEM", row -> Units.bytes(row.memoryPeakBytes()));
    }
    addAmount(table, rows, "KWH", PeriodRow::energyKwh, 1);
    addAmount(
        table,
        rows,
        currency == null ? "ELECTRICITY" : "ELECTRICITY " + Units.text(currency),
        PeriodRow::cost,
        2);
    addAmount(table, rows, "CO2 KG", PeriodRow::co2Kg, 1);
  }

  /** Adds a column, unless none of its figures is known. */
  private static void addAmount(
      Table<PeriodRow> table,
      List<PeriodRow> rows,
      String heading,
      Function<PeriodRow, @Nullable Double> figure,
      int leastDecimals) {
    double most = largest(rows, figure);
    if (most >= 0) {
      table.figure(heading, row -> Units.amount(figure.apply(row), most, leastDecimals));
    }
  }

  private static double largest(
      List<PeriodRow> rows, Function<PeriodRow, @Nullable Double> figure) {
    return rows.stream()
        .mapToDouble(row -> requireNonNullElse(figure.apply(row), -1.0))
        .max()
        .orElseThrow();
  }

  private static Map<String, Function<PeriodRow, @Nullable String>> labels(
      List<PeriodRow> rows, List<String> by) {
    Map<String, Function<PeriodRow, @Nullable String>> labels = new LinkedHashMap<>();
    if (rows.stream().map(PeriodRow::cluster).distinct().count() > 1
        || by.equals(List.of("cluster"))) {
      labels.put("CLUSTER", PeriodRow::cluster);
    }
    for (String word : by) {
      switch (word) {
        case "job" -> {
          labels.put(
              "JOB",
              row ->
                  Units.text(row.job())
                      + (requireNonNullElse(row.attempt(), 1) > 1 ? " #" + row.attempt() : ""));
          labels.put("NAME", row -> Units.shortened(row.name(), JobList.NAME_WIDTH));
          labels.put("USER", PeriodRow::user);
          labels.put("STATE", PeriodRow::state);
          labels.put("START", row -> Units.minute(row.start()));
        }
        case "user" -> labels.put("USER", PeriodRow::user);
        case "account" -> labels.put("ACCOUNT", PeriodRow::account);
        case "partition" -> labels.put("PARTITION", PeriodRow::partition);
        case "model" -> labels.put("MODEL", PeriodRow::model);
        case "node" -> labels.put("NODE", PeriodRow::node);
        case "memory" -> labels.put("MEMORY", PeriodRow::memory);
        case "finding" -> labels.put("FINDING", PeriodRow::finding);
        case "cluster" -> {}
        default -> labels.put(word.toUpperCase(Locale.ROOT), PeriodRow::period);
      }
    }
    return labels;
  }

  private static String trend(PeriodRow row, double mostSeconds) {
    if (row.idleGpuSeconds() == null || row.previousIdleGpuSeconds() == null) {
      return Units.UNKNOWN;
    }
    double changeSeconds = row.idleGpuSeconds() - row.previousIdleGpuSeconds();
    String change = Units.hours(Math.abs(changeSeconds), mostSeconds);
    return (change.matches("[0.]+") ? "" : changeSeconds < 0 ? "-" : "+") + change;
  }
}
