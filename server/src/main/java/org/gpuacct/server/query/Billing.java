package org.gpuacct.server.query;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.Group;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * Charges held time. What is rounded is one account's month, whose cents are then shared out among
 * its parts, so every way of dividing a bill adds up to the same.
 */
record Billing(Tables tables, CentreSettings settings, ZoneId zone, long nowMs) {
  private static final BigDecimal HOUR_MS = BigDecimal.valueOf(HourlySums.HOUR_MS);
  private static final BigDecimal CENT = new BigDecimal("0.01");
  private static final List<Group.By> FINEST =
      List.of(
          Group.By.CLUSTER, Group.By.ACCOUNT, Group.By.USER, Group.By.PARTITION, Group.By.MODEL);

  private static final Comparator<Group> BY_LABELS =
      FINEST.stream()
          .map(
              by ->
                  Comparator.comparing(
                      (Group group) -> Objects.requireNonNullElse(group.label(by), "")))
          .reduce(Group.naturalOrder(), Comparator::thenComparing);

  /** The time of one finest group at one price, which is null where none is set. */
  private record Item(
      Group group, long heldMs, @Nullable Long idleMs, @Nullable BigDecimal price) {}

  private record Charge(
      long heldMs,
      @Nullable BigDecimal idleMs,
      long unpricedMs,
      @Nullable BigDecimal amount,
      @Nullable BigDecimal idleAmount) {
    static final Charge NONE = new Charge(0, null, 0, null, null);

    Charge plus(Charge other) {
      return new Charge(
          heldMs + other.heldMs,
          sum(idleMs, other.idleMs),
          unpricedMs + other.unpricedMs,
          sum(amount, other.amount),
          sum(idleAmount, other.idleAmount));
    }

    private static @Nullable BigDecimal sum(@Nullable BigDecimal one, @Nullable BigDecimal other) {
      return one == null ? other : other == null ? one : one.add(other);
    }

    Bill.Line line(Group group, @Nullable String currency, boolean isOnRecord) {
      return new Bill.Line(
          group.period(),
          group.cluster(),
          group.account(),
          group.user(),
          group.partition(),
          group.model(),
          isOnRecord ? Double.valueOf(heldMs / 1e3) : null,
          idleMs == null ? null : Double.valueOf(idleMs.doubleValue() / 1e3),
          unpricedMs / 1e3,
          isOnRecord && heldMs == 0 ? new BigDecimal("0.00") : amount,
          idleAmount,
          currency);
    }
  }

  Bill bill(AttemptFilter filter, Division division) {
    Map<Group, Charge> lines = new HashMap<>();
    Set<String> notes =
        new LinkedHashSet<>(
            List.of(
                "Held hours are charged, a slice by its share of the card. Idle hours are a part of those."));
    for (Division.Step step : division.steps(filter.range())) {
      String period = step.label() == null ? division.periodLabel() : step.label();
      for (Division.Step month : division.by(List.of(Group.By.MONTH)).steps(step.range())) {
        items(filter, division, month.range(), notes).stream()
            .collect(
                Collectors.groupingBy(
                    item -> item.group().keeping(List.of(Group.By.CLUSTER, Group.By.ACCOUNT))))
            .values()
            .forEach(
                account ->
                    charge(
                        account,
                        (group, charge) ->
                            lines.merge(
                                group.keeping(division.by()).in(period), charge, Charge::plus)));
      }
    }
    RecordsBegin begin = RecordsBegin.of(tables, filter);
    Bill.Line total =
        lines.values().stream()
            .reduce(Charge.NONE, Charge::plus)
            .line(Group.ALL, settings.currency(), begin.reaches(filter.range()));
    begin.note(filter.range()).ifPresent(notes::add);
    if (total.unpricedGpuSeconds() > 0) {
      notes.add(
          Units.gpuTime(total.unpricedGpuSeconds())
              + " have no price, and are in no amount; the admin sets prices under [[price]].");
    }
    if (filter.hasEveryone()) {
      notes.addAll(strayNames());
    }
    return new Bill(
        Reports.instant(filter.sinceMs()),
        Reports.instant(filter.untilMs()),
        division.periodLabel(),
        zone.getId(),
        division.words(),
        settings.currency(),
        notes.contains(Caveats.SIMULATED),
        lines.entrySet().stream()
            .sorted(Map.Entry.comparingByKey(BY_LABELS))
            .map(line -> line.getValue().line(line.getKey(), settings.currency(), true))
            .toList(),
        total,
        List.of(),
        List.copyOf(notes));
  }

  /**
   * A month's, in an order that settles ties for a cent. It adds what a reader must know of them.
   */
  private List<Item> items(
      AttemptFilter filter, Division division, TimeRange month, Set<String> notes) {
    List<Item> items = new ArrayList<>();
    for (TimeRange part : atOnePrice(month)) {
      PeriodSums sums =
          PeriodSums.of(
              tables, filter.during(part.startMs(), part.endMs()), division.by(FINEST), nowMs);
      sums.groups.forEach((group, sum) -> items.add(item(group, sum.all, part)));
      Caveats.ofUnknownShares(Reports.withUnknownShare(tables, filter, sums)).ifPresent(notes::add);
      if (sums.simulated) {
        notes.add(Caveats.SIMULATED);
      }
    }
    if (items.stream().anyMatch(item -> item.group().model() == null)
        && settings.prices().stream().anyMatch(price -> price.model() != null)) {
      notes.add(
          "Some jobs' model of GPU is unknown, so no price for a model applies to them; `--by model` shows their hours.");
    }
    items.sort(Comparator.comparing(Item::group, BY_LABELS));
    return items;
  }

  /** A mistyped name would leave a price or a budget without effect. */
  private List<String> strayNames() {
    List<String> clusters = tables.clusters().names();
    List<AccountId> accounts = tables.clusters().accounts();
    return Stream.concat(
            settings.prices().stream()
                .filter(price -> price.cluster() != null && !clusters.contains(price.cluster()))
                .map(price -> "A price is for the cluster " + price.cluster()),
            settings.budgets().stream()
                .filter(budget -> accounts.stream().noneMatch(budget::isOf))
                .map(
                    budget ->
                        "A budget is for the account "
                            + budget.account()
                            + (budget.cluster() == null ? "" : " on " + budget.cluster())))
        .map(opening -> opening + ", which is not on record; check its name.")
        .toList();
  }

  private List<TimeRange> atOnePrice(TimeRange month) {
    List<Long> edgesMs =
        Stream.concat(
                Stream.of(month.startMs(), month.endMs()),
                settings.prices().stream().map(price -> CalendarPeriod.startMs(price.from(), zone)))
            .filter(ms -> ms >= month.startMs() && ms <= month.endMs())
            .distinct()
            .sorted()
            .toList();
    return IntStream.range(1, edgesMs.size())
        .mapToObj(i -> new TimeRange(edgesMs.get(i - 1), edgesMs.get(i)))
        .toList();
  }

  private Item item(Group group, GroupSum sum, TimeRange part) {
    return new Item(
        group,
        sum.heldMs(),
        sum.usage().measuredMs() == 0
            ? null
            : Long.valueOf(Math.min(sum.heldMs(), sum.usage().idleUs() / 1000)),
        settings
            .price(group, LocalDate.ofInstant(Instant.ofEpochMilli(part.startMs()), zone))
            .orElse(null));
  }

  private static void charge(List<Item> account, BiConsumer<Group, Charge> lines) {
    List<BigDecimal> amounts = inCents(account, Item::heldMs);
    List<BigDecimal> idleAmounts =
        inCents(account, item -> Objects.requireNonNullElse(item.idleMs(), 0L));
    for (int i = 0; i < account.size(); i++) {
      Item item = account.get(i);
      boolean isPriced = item.price() != null;
      lines.accept(
          item.group(),
          new Charge(
              item.heldMs(),
              item.idleMs() == null ? null : BigDecimal.valueOf(item.idleMs()),
              isPriced ? 0 : item.heldMs(),
              isPriced ? amounts.get(i) : null,
              isPriced && item.idleMs() != null ? idleAmounts.get(i).min(amounts.get(i)) : null));
    }
  }

  /**
   * They add up to their exact sum, rounded half up. The spare cents go to the largest remainders.
   */
  private static List<BigDecimal> inCents(List<Item> items, ToLongFunction<Item> timeMs) {
    List<BigDecimal> timesPrices =
        items.stream()
            .map(
                item ->
                    Objects.requireNonNullElse(item.price(), BigDecimal.ZERO)
                        .multiply(BigDecimal.valueOf(timeMs.applyAsLong(item))))
            .toList();
    List<BigDecimal> amounts =
        new ArrayList<>(
            timesPrices.stream()
                .map(exact -> exact.divide(HOUR_MS, 2, RoundingMode.DOWN))
                .toList());
    BigDecimal spare =
        timesPrices.stream()
            .reduce(BigDecimal.ZERO, BigDecimal::add)
            .divide(HOUR_MS, 2, RoundingMode.HALF_UP)
            .subtract(amounts.stream().reduce(BigDecimal.ZERO, BigDecimal::add));
    IntStream.range(0, items.size())
        .boxed()
        .sorted(
            Comparator.comparing(
                i -> amounts.get(i).multiply(HOUR_MS).subtract(timesPrices.get(i))))
        .limit(spare.movePointRight(2).longValueExact())
        .toList()
        .forEach(i -> amounts.set(i, amounts.get(i).add(CENT)));
    return amounts;
  }
}
