package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * The way from the GPUs that were installed to those that did work.
 *
 * @param period the calendar period that was asked for, if one was
 * @param previous the total of the one before it
 * @param notes why figures are unknown, and what else a reader must know
 */
public record UsageReport(
    Instant since,
    Instant until,
    @Nullable String period,
    List<String> by,
    boolean simulated,
    List<Row> rows,
    Row total,
    @Nullable Row previous,
    List<String> notes) {
  /**
   * Each share is of the step before it. Installed and available time are null too where they have
   * no meaning.
   */
  public record Row(
      @Nullable String period,
      @Nullable String cluster,
      @Nullable String partition,
      @Nullable String model,
      @Nullable String node,
      @Nullable String account,
      @Nullable String user,
      @Nullable String memory,
      int jobs,
      @Nullable Double installedGpuSeconds,
      @Nullable Double availableGpuSeconds,
      @Nullable Double heldGpuSeconds,
      @Nullable Double measuredGpuSeconds,
      @Nullable Double busyGpuSeconds,
      @Nullable Double stalledGpuSeconds,
      @Nullable Double availablePct,
      @Nullable Double heldPct,
      @Nullable Double measuredPct,
      @Nullable Double utilizationPct,
      @Nullable Double stalledPct) {
    /** With no usage, the records do not reach back to it. */
    public static Row of(
        Group group,
        int jobs,
        @Nullable Double installed,
        @Nullable Double available,
        long heldMs,
        @Nullable Usage usage) {
      Double held = usage == null ? null : Double.valueOf(heldMs / 1e3);
      Double measured =
          usage == null ? null : Double.valueOf(Math.min(heldMs, usage.measuredMs()) / 1e3);
      Double busy = usage == null || heldMs == 0 ? held : Rounding.rounded(usage.busySeconds());
      Double stalled =
          usage == null || heldMs == 0 ? held : Rounding.rounded(usage.stalledSeconds());
      return new Row(
          group.period(),
          group.cluster(),
          group.partition(),
          group.model(),
          group.node(),
          group.account(),
          group.user(),
          group.memory(),
          jobs,
          Rounding.rounded(installed),
          Rounding.rounded(available),
          held,
          measured,
          busy,
          stalled,
          share(available, installed),
          share(held, available),
          share(measured, held),
          share(busy, measured),
          share(stalled, busy));
    }

    private static @Nullable Double share(@Nullable Double part, @Nullable Double whole) {
      return part == null || whole == null || whole == 0
          ? null
          : Rounding.rounded(100 * part / whole);
    }

    public Group group() {
      return new Group(
          period, cluster, account, user, partition, model, node, memory, null, null, null);
    }
  }

  /** One step of the total. */
  public record Step(
      String name,
      @Nullable Double gpuSeconds,
      @Nullable Double pct,
      String ofWhat,
      @Nullable Double previousGpuSeconds) {}

  public List<Step> steps() {
    return List.of(
        step("Installed", Row::installedGpuSeconds, null, ""),
        step("Available", Row::availableGpuSeconds, total.availablePct(), "installed"),
        step("Held", Row::heldGpuSeconds, total.heldPct(), "available"),
        step("Measured", Row::measuredGpuSeconds, total.measuredPct(), "held"),
        step("Busy", Row::busyGpuSeconds, total.utilizationPct(), "measured"),
        step("Stalled", Row::stalledGpuSeconds, total.stalledPct(), "busy"));
  }

  private Step step(
      String name, Function<Row, @Nullable Double> figure, @Nullable Double pct, String ofWhat) {
    return new Step(
        name, figure.apply(total), pct, ofWhat, previous == null ? null : figure.apply(previous));
  }

  public Table<Step> stepTable() {
    double most = GroupTable.largest(steps(), Step::gpuSeconds);
    return new Table<Step>()
        .text("STEP", Step::name)
        .figure("GPU-H", step -> Units.hours(step.gpuSeconds(), most))
        .labelled("GPU-hours")
        .figure("SHARE", step -> step.ofWhat().isEmpty() ? "" : Units.percent(step.pct()))
        .text("OF", Step::ofWhat)
        .figure(
            previous == null ? "BEFORE" : Units.text(previous.period()),
            step -> Units.hours(step.previousGpuSeconds(), most))
        .labelled(previous == null ? "" : Units.text(previous.period()))
        .ifAny(step -> step.previousGpuSeconds() != null);
  }

  public List<Row> lines() {
    return GroupTable.withTotal(by, rows, total);
  }

  public Table<Row> table() {
    double most =
        GroupTable.largest(
            lines(),
            row ->
                row.installedGpuSeconds() != null
                    ? row.installedGpuSeconds()
                    : row.heldGpuSeconds());
    Table<Row> table = GroupTable.of(by, total, Row::group);
    if (rows.stream().anyMatch(row -> row.installedGpuSeconds() != null)) {
      table
          .figure("INSTALLED", row -> Units.hours(row.installedGpuSeconds(), most))
          .figure("AVAILABLE", row -> Units.hours(row.availableGpuSeconds(), most));
    }
    table.figure("HELD", row -> Units.hours(row.heldGpuSeconds(), most));
    if (rows.stream().anyMatch(row -> row.heldPct() != null)) {
      table.figure("FULL", row -> Units.percent(row.heldPct()));
    }
    return table
        .figure("MEASURED", row -> Units.percent(row.measuredPct()))
        .figure("BUSY", row -> Units.hours(row.busyGpuSeconds(), most))
        .figure("UTIL", row -> Units.percent(row.utilizationPct()))
        .labelled("Utilization")
        .figure("STALLED", row -> Units.hours(row.stalledGpuSeconds(), most))
        .ifAny(row -> Objects.requireNonNullElse(row.stalledGpuSeconds(), 0.0) > 0)
        .figure("JOBS", Row::jobs)
        .expendable("JOBS", "STALLED", "BUSY", "INSTALLED");
  }
}
