package org.gpuacct.app.config;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.server.query.CentreSettings;

/** Reads what was installed, the prices and the budgets. */
final class CentreConfig {
  private static final String A_DATE = "a date such as 2026-09-01";
  private static final String AN_AMOUNT = "a number such as 1.25, with a point for decimals";

  private CentreConfig() {}

  static CentreSettings read(Sections file) {
    return new CentreSettings(
        file.installed().stream()
            .collect(
                Collectors.groupingBy(
                    table ->
                        table
                            .cluster()
                            .text()
                            .orElseThrow(() -> table.cluster().wrong("the cluster's name")),
                    Collectors.mapping(CentreConfig::installed, Collectors.toList()))),
        file.billing().currency().text().or(file.energy().currency()::text).orElse(null),
        prices(file.price()),
        file.budget().stream().map(CentreConfig::budget).toList());
  }

  private static CapacitySpell installed(Sections.Installed table) {
    LocalDate from = date(table.from()).orElseThrow(() -> table.from().wrong(A_DATE));
    return new CapacitySpell(
        CapacitySpell.Kind.PAST_INSTALLED,
        null,
        table.model().text().orElse(null),
        table.partition().list(),
        table
            .gpus()
            .number(0, 10_000_000)
            .orElseThrow(() -> table.gpus().wrong("a whole number"))
            .intValue(),
        CalendarPeriod.startMs(from, ZoneId.systemDefault()),
        dateAfter(table.until(), from)
            .map(day -> CalendarPeriod.startMs(day, ZoneId.systemDefault()))
            .orElse(CapacitySpell.OPEN));
  }

  private static List<CentreSettings.Price> prices(List<Sections.Price> tables) {
    List<CentreSettings.Price> prices = new ArrayList<>();
    Set<CentreSettings.Price> seen = new HashSet<>();
    for (Sections.Price table : tables) {
      CentreSettings.Price price =
          new CentreSettings.Price(
              table.cluster().text().orElse(null),
              table.partition().text().orElse(null),
              table.model().text().map(model -> model.toLowerCase(Locale.ROOT)).orElse(null),
              date(table.from())
                  .orElseThrow(
                      () ->
                          table
                              .from()
                              .wrong(A_DATE + ", so that the price changes no earlier month")),
              amount(table.perGpuHour()).orElseThrow(() -> table.perGpuHour().wrong(AN_AMOUNT)));
      if (!seen.add(
          new CentreSettings.Price(
              price.cluster(), price.partition(), price.model(), price.from(), BigDecimal.ZERO))) {
        throw table
            .from()
            .fault(
                "has a second price for the same GPUs from "
                    + price.from()
                    + "; remove one, or give it another date");
      }
      prices.add(price);
    }
    return prices;
  }

  private static CentreSettings.Budget budget(Sections.Budget table) {
    if (table.gpuHours().isSet() == table.amount().isSet()) {
      throw table
          .account()
          .fault("has a budget that needs either gpu_hours or amount, and not both");
    }
    if (!table.per().isSet() && !table.from().isSet()) {
      throw table
          .account()
          .fault("has a budget that needs per, such as \"quarter\", or from, " + A_DATE);
    }
    Optional<LocalDate> from = date(table.from());
    return new CentreSettings.Budget(
        table.account().text().orElseThrow(() -> table.account().wrong("an account's name")),
        table.cluster().text().orElse(null),
        amount(table.amount()).or(() -> amount(table.gpuHours())).orElseThrow(),
        table.amount().isSet(),
        table.per().word(CalendarPeriod.Length.class).orElse(null),
        from.orElse(null),
        dateAfter(table.until(), from.orElse(LocalDate.MIN)).orElse(null));
  }

  private static Optional<LocalDate> dateAfter(Setting setting, LocalDate from) {
    if (date(setting).filter(day -> !day.isAfter(from)).isPresent()) {
      throw setting.wrong("a date after " + from);
    }
    return date(setting);
  }

  /** A month or a quarter stands for its first day. */
  private static Optional<LocalDate> date(Setting setting) {
    return setting.parsed(
        A_DATE,
        text ->
            Optional.of(text)
                .filter(one -> one.matches("\\d.*"))
                .flatMap(one -> CalendarPeriod.parse(one, 0, ZoneOffset.UTC))
                .map(CalendarPeriod::first));
  }

  private static Optional<BigDecimal> amount(Setting setting) {
    return setting.parsed(
        AN_AMOUNT,
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{0,15}\\.?\\d{1,9}(E[+-]?\\d\\d?)?"))
                .map(digits -> new BigDecimal(new BigDecimal(digits).toPlainString())));
  }
}
