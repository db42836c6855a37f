package org.gpuacct.reports;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * What the GPU-hours held in a period cost. Its lines add up to its total.
 *
 * @param zone the server's, by which months and prices begin
 * @param budgets as they stand at the period's end
 */
public record Bill(
    Instant since,
    Instant until,
    @Nullable String period,
    String zone,
    List<String> by,
    @Nullable String currency,
    boolean simulated,
    List<Line> rows,
    Line total,
    List<BudgetStatus> budgets,
    List<String> notes) {
  /**
   * One group's.
   *
   * @param heldGpuSeconds null before the records begin
   * @param amount null if none of its hours has a price
   * @param idleAmount the part of that for its idle hours; null if none was measured
   */
  public record Line(
      @Nullable String period,
      @Nullable String cluster,
      @Nullable String account,
      @Nullable String user,
      @Nullable String partition,
      @Nullable String model,
      @Nullable Double heldGpuSeconds,
      @Nullable Double idleGpuSeconds,
      double unpricedGpuSeconds,
      @Nullable BigDecimal amount,
      @Nullable BigDecimal idleAmount,
      @Nullable String currency) {
    public Group group() {
      return new Group(
          period, cluster, account, user, partition, model, null, null, null, null, null);
    }
  }

  public List<Line> lines() {
    return GroupTable.withTotal(by, rows, total);
  }

  public Table<Line> table() {
    double most = GroupTable.largest(lines(), Line::heldGpuSeconds);
    String money = Units.text(Objects.requireNonNullElse(currency, "AMOUNT"));
    return GroupTable.of(by, total, Line::group)
        .figure("HELD GPU-H", line -> Units.hours(line.heldGpuSeconds(), most))
        .labelled("GPU-hours held")
        .figure("NO PRICE", line -> Units.hours(line.unpricedGpuSeconds(), most))
        .ifAny(line -> line.unpricedGpuSeconds() > 0)
        .figure(money, Line::amount)
        .labelled(currency == null ? "Amount" : money)
        .figure("IDLE GPU-H", line -> Units.hours(line.idleGpuSeconds(), most))
        .labelled("Idle GPU-hours")
        .figure("IDLE " + money, Line::idleAmount)
        .labelled("Of that for idle hours");
  }

  public Bill withBudgets(List<BudgetStatus> own) {
    return new Bill(since, until, period, zone, by, currency, simulated, rows, total, own, notes);
  }
}
