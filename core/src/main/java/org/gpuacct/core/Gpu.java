package org.gpuacct.core;

import org.jspecify.annotations.Nullable;

/**
 * A card. Its identity is the UUID; the rest are labels.
 *
 * @param index the number that the vendor's own tool shows
 * @param deviceFile the file by which schedulers know it, if the driver tells
 */
public record Gpu(String uuid, String model, int index, @Nullable String deviceFile) {
  public static final String SIMULATED_UUID_PREFIX = "SIMULATED-";
}
