package org.gpuacct.cli.view;

import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.BudgetStatus;
import org.gpuacct.reports.PolicyEffect;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.jspecify.annotations.Nullable;

/** The tables of capacity, waits, bills and the policy's effect. */
public record CentreView(int width) {
  public String usage(UsageReport usage) {
    return title("GPU-hours", usage.period(), usage.since(), usage.until())
        + usage.stepTable().render(usage.steps(), width)
        + (usage.by().isEmpty() ? "" : "\n" + usage.table().render(usage.lines(), width))
        + notes(
            usage.rows().stream().anyMatch(row -> row.heldPct() != null) && !usage.by().isEmpty()
                ? Stream.concat(Stream.of("FULL is held of available."), usage.notes().stream())
                    .toList()
                : usage.notes());
  }

  public String waits(WaitsReport waits) {
    return title("Waits", waits.period(), waits.since(), waits.until())
        + waits.table().render(waits.lines(), width)
        + notes(waits.notes());
  }

  public String bill(Bill bill) {
    return title("Charges", bill.period(), bill.since(), bill.until())
        + bill.table().render(bill.lines(), width)
        + notes(bill.budgets().stream().map(BudgetStatus::text).toList())
        + notes(bill.notes());
  }

  public String policy(PolicyEffect effect) {
    return title("The policy", null, effect.since(), effect.until())
        + PolicyEffect.table().render(effect.lines(), width)
        + notes(List.of(effect.assumption()));
  }

  private static String title(String what, @Nullable String period, Instant since, Instant until) {
    return what
        + (period == null ? "" : " in " + Units.text(period))
        + ", "
        + Units.minute(since)
        + " to "
        + Units.minute(until)
        + "\n\n";
  }

  private String notes(List<String> notes) {
    return notes.isEmpty()
        ? ""
        : "\n"
            + notes.stream()
                .map(note -> Units.wrapped("", note, Math.min(100, width - 1)))
                .collect(Collectors.joining());
  }
}
