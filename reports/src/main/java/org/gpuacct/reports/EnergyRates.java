package org.gpuacct.reports;

import org.jspecify.annotations.Nullable;

/** What a kilowatt-hour costs the site, and emits. Null where the site does not say. */
public record EnergyRates(
    @Nullable Double pricePerKwh, @Nullable String currency, @Nullable Double co2GramsPerKwh) {
  public static final EnergyRates NONE = new EnergyRates(null, null, null);
}
