package org.gpuacct.server.query;

import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.BudgetStatus;
import org.gpuacct.reports.CentreReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.PolicyEffect;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;

/**
 * The reports for those who answer for a centre or its accounts. Each filter has both of its ends.
 */
public record CentreReports(
    Database database,
    Supplier<CentreSettings> settings,
    Supplier<List<PolicyEffects.Threshold>> rules,
    ZoneId zone,
    Clocks clocks) {
  public UsageReport usage(AttemptFilter filter, Division division) {
    return database.read(
        tables -> new UsageSums(tables, settings.get(), clocks.wallMs()).report(filter, division));
  }

  public WaitsReport waits(AttemptFilter filter, Division division) {
    return database.read(
        tables -> new WaitSums(tables, settings.get(), clocks.wallMs()).report(filter, division));
  }

  /** The division is in the server's zone, so that every reader gets the same bill. */
  public Bill bill(AttemptFilter filter, Division division) {
    return database
        .read(tables -> billing(tables).bill(filter, division))
        .withBudgets(budgets(filter));
  }

  public List<BudgetStatus> budgets(AttemptFilter filter) {
    return settings.get().budgets().isEmpty()
        ? List.of()
        : database.read(tables -> new Budgets(billing(tables)).of(filter));
  }

  private Billing billing(Tables tables) {
    return new Billing(tables, settings.get(), zone, clocks.wallMs());
  }

  public PolicyEffect policy(AttemptFilter filter) {
    return database.read(
        tables -> new PolicyEffects(rules.get(), clocks.wallMs()).of(tables, filter));
  }

  /**
   * The division gives the period, in the server's zone. A manager's has their accounts, and not
   * their own jobs elsewhere.
   */
  public CentreReport whole(AttemptFilter asked, Division division) {
    Set<AccountId> managed = asked.scope().managed();
    AttemptFilter filter =
        asked.accounts() == null && asked.scope().owner() != null && !managed.isEmpty()
            ? asked.inAccounts(managed)
            : asked;
    CentreSettings centre = settings.get();
    Group.By step =
        filter.range().lengthMs() > 5 * Reports.WEEK_MS
            ? Group.By.MONTH
            : filter.range().lengthMs() > 2 * Reports.WEEK_MS ? Group.By.WEEK : Group.By.DAY;
    Group.By who =
        filter.accounts() != null && filter.accounts().size() == 1
            ? Group.By.USER
            : Group.By.ACCOUNT;
    Division undated = new Division(List.of(), null, zone, null);
    return new CentreReport(
        subject(filter),
        usage(filter, division.by(List.of(step))),
        waits(filter, division.by(List.of(Group.By.PARTITION))),
        usage(filter, undated.by(List.of(who))),
        usage(filter, undated.by(List.of(Group.By.MEMORY))),
        policy(filter),
        centre.prices().isEmpty() && centre.budgets().isEmpty()
            ? null
            : bill(filter, division.by(List.of(who))));
  }

  private static String subject(AttemptFilter filter) {
    Set<AccountId> accounts = filter.accounts();
    String whose =
        filter.user() != null
            ? "the jobs of " + filter.user()
            : accounts != null
                ? "the jobs of "
                    + Units.some(
                        accounts.stream().map(AccountId::name).distinct().sorted().toList())
                : filter.scope().owner() != null
                    ? "the jobs of " + filter.scope().owner()
                    : "all jobs";
    return Units.printable(
        whose
            + (filter.partition() == null ? "" : " in " + filter.partition())
            + (filter.scope().cluster() == null ? "" : " on " + filter.scope().cluster()));
  }
}
