package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The reports over a period. Each filter that they take has both of its ends. */
public final class Reports {
  static final long WEEK_MS = 7 * 24 * HourlySums.HOUR_MS;

  private static final int MOST_EXAMINED = 1_000;

  /** Rows that are level go by their labels. */
  private static final Comparator<PeriodRow> MOST_HELD =
      Comparator.comparingDouble(PeriodRow::gpuSeconds)
          .reversed()
          .thenComparing(PeriodRow::toString);

  private static final Comparator<PeriodRow> BY_TIME =
      Comparator.comparing(row -> requireNonNullElse(row.period(), ""));

  private static final Comparator<PeriodRow> MOST_IDLE =
      Comparator.<PeriodRow>comparingLong(
              row ->
                  Math.round(
                      1000
                          * (requireNonNullElse(row.idleGpuSeconds(), -1.0)
                              + requireNonNullElse(row.stalledGpuSeconds(), 0.0))))
          .reversed()
          .thenComparingLong(row -> requireNonNullElse(row.recordId(), 0L))
          .thenComparing(MOST_HELD);

  private final Database database;
  private final Supplier<EnergyRates> rates;
  private final JobReviewer reviewer;
  private final Clocks clocks;

  public Reports(
      Database database, Supplier<EnergyRates> rates, JobReviewer reviewer, Clocks clocks) {
    this.reviewer = reviewer;
    this.database = database;
    this.rates = rates;
    this.clocks = clocks;
  }

  /** The start of a period of so many days. From a week on it is a whole hour, as roll-ups have. */
  public static long daysBefore(long untilMs, long days) {
    long lengthMs = days * 24 * HourlySums.HOUR_MS;
    return lengthMs < WEEK_MS ? untilMs - lengthMs : HourlySums.startOf(untilMs - lengthMs);
  }

  public Names names() {
    return new Names(database);
  }

  /**
   * A row for each account that the caller manages, with its own jobs only. Staff get one for the
   * jobs with no account too.
   */
  public Ranking accounts(AttemptFilter filter, Division times) {
    Division division = times.and(Group.By.CLUSTER, Group.By.ACCOUNT);
    return database.read(
        tables -> {
          Set<AccountId> managed = new HashSet<>(Names.managed(tables, filter.scope()));
          AttemptFilter own = filter.scope().owner() == null ? filter : filter.inAccounts(managed);
          PeriodSums sums = sums(tables, own, division);
          managed.stream()
              .filter(_ -> !division.hasTime())
              .forEach(
                  id ->
                      sums.groups.putIfAbsent(
                          Group.ofAccount(id.cluster(), id.name()), new PeriodSums.Sum()));
          List<PeriodRow> rows = rows(sums, null).sorted(BY_TIME.thenComparing(MOST_HELD)).toList();
          return new Ranking(
              instant(filter.sinceMs()),
              instant(filter.untilMs()),
              division.words(),
              rates.get().currency(),
              sums.simulated,
              null,
              null,
              rows.size(),
              rows,
              row(Group.ALL, sums.total, null),
              withUnknownShare(tables, own, sums));
        });
  }

  public AccountReport account(
      AttemptFilter filter, Division times, String name, boolean withRecords) {
    Set<AccountId> accounts = names().accountsNamed(filter.scope(), name);
    List<String> names = accounts.stream().map(AccountId::name).distinct().sorted().toList();
    String own = Names.matching(names, name, account -> account).getFirst();
    return database.read(
        tables -> {
          PeriodSums users = sums(tables, filter.inAccounts(accounts), times.and(Group.By.USER));
          List<PeriodRow> records =
              withRecords
                  ? rows(sums(tables, filter.inAccounts(accounts), Division.of(Group.By.JOB)), null)
                      .sorted(
                          Comparator.comparing((PeriodRow row) -> requireNonNull(row.start()))
                              .reversed()
                              .thenComparing(MOST_HELD))
                      .toList()
                  : List.of();
          return new AccountReport(
              own,
              names.stream().filter(account -> !account.equals(own)).toList(),
              instant(filter.sinceMs()),
              instant(filter.untilMs()),
              rates.get().currency(),
              users.simulated,
              rows(users, null).sorted(BY_TIME.thenComparing(MOST_HELD)).toList(),
              row(Group.ALL, users.total, null),
              records.stream().limit(Limits.MAX_LISTED).toList(),
              withUnknownShare(tables, filter.inAccounts(accounts), users),
              List.of());
        });
  }

  public Ranking waste(AttemptFilter filter, Division division, int limit) {
    return database.read(tables -> waste(tables, filter, division, limit));
  }

  private Ranking waste(Tables tables, AttemptFilter filter, Division division, int limit) {
    long nowMs = clocks.wallMs();
    // Rows by time or by finding are not compared with the period before.
    boolean hasTrend = !division.hasTime() && !division.has(Group.By.FINDING);
    boolean ranksJobs = hasTrend && division.has(Group.By.JOB);
    PeriodComparison totals =
        PeriodComparison.of(
            tables,
            filter,
            hasTrend ? division.without(List.of(Group.By.JOB)) : division.by(List.of()),
            nowMs);
    PeriodComparison ranked =
        ranksJobs ? PeriodComparison.ofIdlest(tables, filter, division, limit, nowMs) : totals;
    PeriodSums rowSums =
        hasTrend
            ? ranked.present()
            : PeriodSums.of(tables, filter, division, naming(tables, filter, division), nowMs);

    PeriodSums sums = totals.present();
    Optional<Long> lateRecordsBeginMs =
        recordsBeginMs(tables, filter)
            .filter(ms -> !division.isOnRecord(division.earlier(filter).range(), ms));
    GroupSum all = sums.total.all;
    boolean showsCoverage =
        filter.scope().owner() == null && division.model() == null && all.schedulerMs() > 0;
    return new Ranking(
        instant(filter.sinceMs()),
        instant(filter.untilMs()),
        division.words(),
        rates.get().currency(),
        sums.simulated,
        showsCoverage ? Ranking.Coverage.of(all.schedulerMs(), all.schedulerMeasuredMs()) : null,
        lateRecordsBeginMs.map(Reports::instant).orElse(null),
        ranksJobs
            ? sums.groups.values().stream().mapToInt(sum -> sum.all.jobs()).sum()
            : rowSums.groups.size(),
        rows(rowSums, hasTrend && lateRecordsBeginMs.isEmpty() ? ranked.before() : null)
            .sorted(MOST_IDLE)
            .limit(limit)
            .sorted(BY_TIME)
            .toList(),
        row(Group.ALL, sums.total, lateRecordsBeginMs.isEmpty() ? totals.before().total : null),
        withUnknownShare(tables, filter, sums));
  }

  /**
   * A job goes under its first finding alone, so that the rows add up. Findings take a job's
   * samples, so only the idlest are examined.
   */
  private PeriodSums.Naming naming(Tables tables, AttemptFilter filter, Division division) {
    Map<Long, String> findings = new HashMap<>();
    if (division.has(Group.By.FINDING)) {
      tables
          .search()
          .walkByWaste(
              filter,
              (id, _) -> {
                JobReport job =
                    reviewer.of(tables, tables.attempts().get(id).orElseThrow(), clocks.wallMs());
                findings.put(
                    id,
                    requireNonNull(job.findings()).stream()
                        .map(Finding::kind)
                        .findFirst()
                        .orElse(job.utilizationPct() == null ? "unmeasured" : "none"));
                return findings.size() < MOST_EXAMINED;
              });
    }
    return new PeriodSums.Naming(model -> model, id -> findings.getOrDefault(id, "not_examined"));
  }

  /** Of the clusters that are asked for and have any by the period's end, the latest to begin. */
  private static Optional<Long> recordsBeginMs(Tables tables, AttemptFilter filter) {
    return tables.clusters().names(filter.scope().cluster()).stream()
        .flatMap(cluster -> tables.attempts().earliestStartMs(cluster).stream())
        .filter(ms -> ms < requireNonNull(filter.untilMs()))
        .max(Comparator.naturalOrder());
  }

  /** Counting walks the period's attempts, which a site that has imported none is spared. */
  static int withUnknownShare(Tables tables, AttemptFilter filter, PeriodSums sums) {
    return sums.hasImports ? tables.search().countWithUnknownShare(filter) : 0;
  }

  private PeriodSums sums(Tables tables, AttemptFilter filter, Division division) {
    return PeriodSums.of(tables, filter, division, clocks.wallMs());
  }

  private Stream<PeriodRow> rows(PeriodSums sums, @Nullable PeriodSums before) {
    return sums.groups.entrySet().stream()
        .map(
            group ->
                row(
                    group.getKey(),
                    group.getValue(),
                    before == null
                        ? null
                        : before.groups.getOrDefault(group.getKey(), new PeriodSums.Sum())));
  }

  private PeriodRow row(Group group, PeriodSums.Sum sum, PeriodSums.@Nullable Sum before) {
    // Who held nothing wasted nothing, while what was held and not measured is unknown.
    Double idleBefore =
        before == null
            ? null
            : before.all.heldMs() == 0 ? Double.valueOf(0) : before.all.usage().idleSeconds();
    return PeriodRow.of(
        group,
        sum.all.jobs(),
        sum.all.heldMs(),
        sum.importedMs,
        sum.all.usage(),
        idleBefore,
        rates.get());
  }

  static Instant instant(@Nullable Long ms) {
    return Units.toSecond(requireNonNull(ms));
  }
}
