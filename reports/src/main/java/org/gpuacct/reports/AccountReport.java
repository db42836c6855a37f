package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One account over a period, with the accounts below it.
 *
 * @param records its jobs, newest first, if they were asked for
 */
public record AccountReport(
    String account,
    List<String> subAccounts,
    Instant since,
    Instant until,
    @Nullable String currency,
    boolean simulated,
    List<PeriodRow> users,
    PeriodRow total,
    List<PeriodRow> records,
    int jobsWithUnknownShare,
    List<BudgetStatus> budgets) {
  public AccountReport withBudgets(List<BudgetStatus> own) {
    return new AccountReport(
        account,
        subAccounts,
        since,
        until,
        currency,
        simulated,
        users,
        total,
        records,
        jobsWithUnknownShare,
        own);
  }
}
