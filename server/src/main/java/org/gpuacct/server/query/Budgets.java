package org.gpuacct.server.query;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.BudgetStatus;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;

/** Works out what accounts have left of their budgets. */
record Budgets(Billing billing) {
  /**
   * Of the accounts that a filter has and its caller manages, as they stand at its period's end.
   */
  List<BudgetStatus> of(AttemptFilter filter) {
    Scope scope = filter.scope();
    List<BudgetStatus> all = new ArrayList<>();
    List<AccountId> known = billing.tables().clusters().accounts();
    for (CentreSettings.Budget budget : billing.settings().budgets()) {
      List<AccountId> named = known.stream().filter(budget::isOf).toList();
      boolean maySee =
          named.stream()
              .anyMatch(
                  id ->
                      (scope.owner() == null || scope.managed().contains(id))
                          && (scope.cluster() == null || scope.cluster().equals(id.cluster())));
      if (maySee
          && (filter.accounts() == null || !Collections.disjoint(named, filter.accounts()))) {
        status(budget, billing.tables().clusters().withSubAccounts(named), filter.range())
            .ifPresent(all::add);
      }
    }
    return all;
  }

  /** Empty outside its time, and before the records begin. */
  private Optional<BudgetStatus> status(
      CentreSettings.Budget budget, Set<AccountId> accounts, TimeRange period) {
    ZoneId zone = billing.zone();
    TimeRange valid =
        new TimeRange(
            budget.from() == null ? 0 : CalendarPeriod.startMs(budget.from(), zone),
            budget.until() == null ? Long.MAX_VALUE : CalendarPeriod.startMs(budget.until(), zone));
    long atMs = Math.min(period.endMs(), valid.endMs());
    if (atMs <= Math.max(valid.startMs(), period.startMs())) {
      return Optional.empty();
    }
    TimeRange turn =
        budget.per() == null ? valid : CalendarPeriod.around(budget.per(), atMs - 1, zone).in(zone);
    long sinceMs = Math.max(valid.startMs(), turn.startMs());
    long untilMs = Math.min(valid.endMs(), turn.endMs());
    Bill.Line total =
        billing
            .bill(
                AttemptFilter.all(Scope.ALL).inAccounts(accounts).during(sinceMs, atMs),
                new Division(List.of(), null, zone, null))
            .total();
    Double heldSeconds = total.heldGpuSeconds();
    if (heldSeconds == null) {
      return Optional.empty();
    }
    BigDecimal used =
        budget.isMoney()
            ? Objects.requireNonNullElse(total.amount(), BigDecimal.ZERO)
            : BigDecimal.valueOf(heldSeconds / 3600).setScale(1, RoundingMode.HALF_UP);
    return Optional.of(
        new BudgetStatus(
            budget.account(),
            budget.cluster(),
            Units.toSecond(sinceMs),
            untilMs == Long.MAX_VALUE ? null : Units.toSecond(untilMs),
            budget.isMoney()
                ? Objects.requireNonNullElse(billing.settings().currency(), "in money")
                : "GPU-hours",
            budget.limit(),
            used,
            budget.limit().subtract(used)));
  }
}
