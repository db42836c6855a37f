package org.gpuacct.reports;

import java.math.BigDecimal;
import java.time.Instant;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/**
 * What an account, with those below it, has used of a budget.
 *
 * @param unit GPU-hours, or the currency
 * @param left below 0 once it is overspent
 */
public record BudgetStatus(
    String account,
    @Nullable String cluster,
    Instant since,
    @Nullable Instant until,
    String unit,
    BigDecimal budget,
    BigDecimal used,
    BigDecimal left) {
  public String text() {
    return Units.printable(
        "Budget of "
            + account
            + " from "
            + Units.minute(since)
            + (until == null ? "" : " to " + Units.minute(until))
            + ": "
            + used.toPlainString()
            + " of "
            + budget.toPlainString()
            + " "
            + unit
            + " used, "
            + left.abs().toPlainString()
            + (left.signum() < 0 ? " over." : " left."));
  }
}
