package org.gpuacct.core.report;

import org.jspecify.annotations.Nullable;

/** What a kilowatt-hour costs the site, and emits. Null where the site does not say. */
public record Rates(
    @Nullable Double pricePerKwh, @Nullable String currency, @Nullable Double co2GramsPerKwh) {
  public static final Rates NONE = new Rates(null, null, null);
}
