package org.gpuacct.model;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A card or a slice of one. Its identity is the UUID; the rest are labels.
 *
 * @param index the number that the vendor's own tool shows for the card
 * @param deviceFile the file by which schedulers know it, if the driver tells
 * @param limitation why it never gives a utilization, if that is so
 */
public record Gpu(
    String uuid,
    String model,
    int index,
    @Nullable String deviceFile,
    String vendor,
    @Nullable Slice slice,
    @Nullable String limitation) {
  public static final String SIMULATED_UUID_PREFIX = "SIMULATED-";

  private static final Pattern PART_SUFFIX = Pattern.compile(" (MIG .*|1/\\d+|tile)$");

  /** A part of a card with its own memory and engines: a MIG instance, a partition or a tile. */
  public record Slice(int number, double share) {}

  /** A whole card that no vendor's driver has told of. */
  public Gpu(String uuid, String model, int index, @Nullable String deviceFile) {
    this(uuid, model, index, deviceFile, "", null, null);
  }

  /** Of its card. */
  public double share() {
    return slice == null ? 1 : slice.share();
  }

  public @Nullable Integer sliceNumber() {
    return slice == null ? null : slice.number();
  }

  /** What its slices have in common, and no other card of the node. */
  public String card() {
    return vendor + " GPU " + index;
  }

  /** GPUs are the keys of maps at every look, and the generated method is many times slower. */
  @Override
  public int hashCode() {
    return uuid.hashCode();
  }

  /** The model of the card that a slice, a partition or a tile is part of. */
  public static String cardModel(String model) {
    return PART_SUFFIX.matcher(model).replaceFirst("");
  }
}
