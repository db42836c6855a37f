package org.gpuacct.model;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a figure is given in. Samples hold whole numbers of a finer unit. */
public enum Unit {
  PERCENT("pct", 10, 1000, value -> Units.percent(value.doubleValue()), new Axis("%", 1, 1)),
  BYTES(
      "bytes", 1, 1L << 44, value -> Units.bytes(value.longValue()), new Axis(" GiB", 1L << 30, 1)),
  CELSIUS("celsius", 1, 200, value -> Units.celsius(value.longValue()), new Axis(" C", 1, 0)),
  WATTS("watts", 1000, 10_000_000, value -> Units.watts(value.doubleValue()), new Axis(" W", 1, 0)),
  JOULES(
      "joules",
      1000,
      1L << 56,
      value -> Units.energy(value.doubleValue()),
      new Axis(" Wh", 3600, 1)),
  MEGAHERTZ(
      "mhz", 1, 10_000, value -> Math.round(value.doubleValue()) + " MHz", new Axis(" MHz", 1, 0)),
  MIB_PER_SECOND(
      "mibps",
      1,
      10_000_000,
      value -> Units.bytes(Math.round(value.doubleValue() * 0x1p20)) + "/s",
      new Axis(" GiB/s", 1024, 1)),
  SECONDS("seconds", 1000, 1, value -> Units.span(value.doubleValue()), new Axis(" s", 1, 0));

  /** How a chart shows it. */
  public record Axis(String unit, long divisor, int decimals) {}

  private final String suffix;
  private final int storedPerUnit;
  private final long most;

  @SuppressWarnings("ImmutableEnumChecker") // None has a state.
  private final Function<Number, String> text;

  @SuppressWarnings("ImmutableEnumChecker")
  private final Axis axis;

  Unit(String suffix, int storedPerUnit, long most, Function<Number, String> text, Axis axis) {
    this.suffix = suffix;
    this.storedPerUnit = storedPerUnit;
    this.most = most;
    this.text = text;
    this.axis = axis;
  }

  /** The end of its fields' names. */
  public String suffix() {
    return suffix;
  }

  /** The highest reading that can be true, as samples hold it. */
  public long most() {
    return most;
  }

  public String text(@Nullable Number value) {
    return value == null ? Units.UNKNOWN : text.apply(value);
  }

  public Axis axis() {
    return axis;
  }

  int storedPerUnit() {
    return storedPerUnit;
  }
}
