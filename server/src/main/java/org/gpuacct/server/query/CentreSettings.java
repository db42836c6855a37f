package org.gpuacct.server.query;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.reports.Group;
import org.gpuacct.server.store.AccountId;
import org.jspecify.annotations.Nullable;

/**
 * What a centre states of its hardware and its money.
 *
 * @param installed by cluster, for the time before its steward's first list
 */
public record CentreSettings(
    Map<String, List<CapacitySpell>> installed,
    @Nullable String currency,
    List<Price> prices,
    List<Budget> budgets) {
  public static final CentreSettings NONE =
      new CentreSettings(Map.of(), null, List.of(), List.of());

  /**
   * It holds for the GPUs that have all that it names; of a model, a part of the name is enough.
   */
  public record Price(
      @Nullable String cluster,
      @Nullable String partition,
      @Nullable String model,
      LocalDate from,
      BigDecimal perGpuHour) {
    private static final Comparator<Price> PRECEDENCE =
        Comparator.comparing((Price price) -> price.partition != null)
            .thenComparingInt(price -> price.model == null ? 0 : price.model.length())
            .thenComparing(price -> price.cluster != null)
            .thenComparing(Price::from);

    private boolean covers(Group group) {
      return (cluster == null || cluster.equals(group.cluster()))
          && (partition == null || partition.equals(group.partition()))
          && (model == null
              || Objects.requireNonNullElse(group.model(), "")
                  .toLowerCase(Locale.ROOT)
                  .contains(model.toLowerCase(Locale.ROOT)));
    }
  }

  /**
   * It begins anew with each period of a length, or else runs from one day to the start of another.
   */
  public record Budget(
      String account,
      @Nullable String cluster,
      BigDecimal limit,
      boolean isMoney,
      CalendarPeriod.@Nullable Length per,
      @Nullable LocalDate from,
      @Nullable LocalDate until) {
    boolean isOf(AccountId id) {
      return id.matches(account, cluster);
    }
  }

  Optional<BigDecimal> price(Group group, LocalDate day) {
    return prices.stream()
        .filter(price -> !price.from().isAfter(day) && price.covers(group))
        .max(Price.PRECEDENCE)
        .map(Price::perGpuHour);
  }
}
