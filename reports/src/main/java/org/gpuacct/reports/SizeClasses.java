package org.gpuacct.reports;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The classes of peak memory and of job size by which reports are divided. */
public final class SizeClasses {
  /** The sizes in which cards and their slices come. Roll-ups keep these bounds. */
  private static final List<Integer> MEMORY_GIB =
      List.of(5, 10, 20, 40, 80, 160, Integer.MAX_VALUE);

  private static final List<Integer> GPUS = List.of(1, 4, 8, 32, Integer.MAX_VALUE);

  /** Every label, each kind from small to large. */
  static final List<String> IN_ORDER =
      Stream.concat(
              MEMORY_GIB.stream().map(SizeClasses::memoryLabel),
              GPUS.stream().map(SizeClasses::size))
          .toList();

  private SizeClasses() {}

  /** The upper bound of a peak's class; 0 if it is unknown. */
  public static int memoryGib(@Nullable Long peakBytes) {
    return peakBytes == null
        ? 0
        : MEMORY_GIB.stream()
            .filter(gib -> peakBytes <= (long) gib << 30)
            .findFirst()
            .orElseThrow();
  }

  /** Takes such a bound. */
  public static @Nullable String memory(@Nullable Integer gib) {
    return gib == null || gib == 0 ? null : memoryLabel(gib);
  }

  private static String memoryLabel(int gib) {
    int position = MEMORY_GIB.indexOf(gib);
    return (position == 0
            ? "up to " + gib
            : gib == Integer.MAX_VALUE
                ? "above " + MEMORY_GIB.get(position - 1)
                : MEMORY_GIB.get(position - 1) + " to " + gib)
        + " GiB";
  }

  public static String size(int gpus) {
    int position = 0;
    while (gpus > GPUS.get(position)) {
      position++;
    }
    return position == 0
        ? "1 GPU"
        : (GPUS.get(position - 1) + 1)
            + (position == GPUS.size() - 1 ? " or more" : " to " + GPUS.get(position))
            + " GPUs";
  }
}
