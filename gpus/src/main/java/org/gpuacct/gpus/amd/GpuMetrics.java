package org.gpuacct.gpus.amd;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.List;
import org.gpuacct.gpus.Sysfs;
import org.jspecify.annotations.Nullable;

/**
 * The firmware's table in {@code gpu_metrics}. Its versions move fields about, so one that is not
 * listed here gives nothing. A field of all ones is not filled in.
 */
final class GpuMetrics {
  private static final int NONE = -1;
  private static final int CORES_PER_PARTITION = 8;

  /** The bits for heat. Those for power are set under any full load. */
  private static final long HOT = 0xFFFFL << 32;

  /**
   * A version's offsets.
   *
   * @param busySum to which the firmware adds the busy percentage in each of its cycles
   * @param cycles their count; without it, a cycle is a millisecond
   * @param partitions an array with each partition's figures, which start with those of its cores
   * @param coreSums within one of those
   */
  private record Layout(
      int energy,
      int clock,
      int busySum,
      int cycles,
      int partitions,
      int partitionBytes,
      int coreSums) {}

  private static final Layout UNKNOWN = new Layout(NONE, NONE, NONE, NONE, NONE, 0, 0);
  private static final Layout FIRST = new Layout(24, 32, 80, NONE, NONE, 0, 0);

  /** Those of format 1, by their content's revision. */
  private static final List<Layout> LAYOUTS =
      List.of(
          UNKNOWN,
          FIRST,
          FIRST,
          FIRST,
          new Layout(24, 32, 56, NONE, NONE, 0, 0),
          new Layout(88, 96, 120, NONE, NONE, 0, 0),
          new Layout(16, 24, 68, 32, 312, 168, 104),
          new Layout(24, 32, 76, 40, 344, 232, 104),
          new Layout(24, 32, 76, 40, 344, 376, 120));

  private final byte[] table;
  private final Layout layout;

  GpuMetrics(File device) {
    table = Sysfs.bytes(new File(device, "gpu_metrics"));
    layout =
        format() == 1 && table[3] >= 0 && table[3] < LAYOUTS.size()
            ? LAYOUTS.get(table[3])
            : UNKNOWN;
  }

  /** The formats above 1 are those of a processor's graphics. */
  boolean isIntegrated() {
    return format() > 1;
  }

  String version() {
    return table.length < 4 ? "is missing" : "is of version " + format() + "." + table[3];
  }

  /** Only the Instinct cards, which also have the busy sum, count it in the stated 2^-16 J. */
  @Nullable Long energyMillijoules() {
    Long steps = busySum() == null ? null : field(layout.energy(), 8);
    return steps == null || steps <= 0 ? null : Long.valueOf((long) (steps / 65.536));
  }

  @Nullable Long busySum() {
    return field(layout.busySum(), 4);
  }

  /** Over all of a partition's cores, each of which has its own. */
  @Nullable Long busySum(int partition) {
    return meanOfCores(partition, layout.coreSums(), 8);
  }

  @Nullable Long busyPct(int partition) {
    return meanOfCores(partition, 0, 4);
  }

  @Nullable Long cycles() {
    Long cycles = field(layout.cycles(), 4);
    Long clockNs = field(layout.clock(), 8);
    return cycles != null ? cycles : clockNs == null ? null : Long.valueOf(clockNs / 1_000_000);
  }

  /** In version 1.3. */
  @Nullable Boolean isHot() {
    Long reasons = layout.equals(FIRST) && table[3] == 3 ? field(112, 8) : null;
    return reasons == null ? null : Boolean.valueOf((reasons & HOT) != 0);
  }

  /**
   * From version 1.6 on: the cycles in which the processor's, socket's, regulator's or memory's
   * heat slowed it.
   */
  @Nullable Long hotCycles() {
    if (layout.cycles() == NONE) {
      return null;
    }
    long sum = 0;
    for (int offset : new int[] {4, 12, 16, 20}) {
      sum += requireNonNullElse(field(layout.cycles() + offset, 4), 0L);
    }
    return sum;
  }

  private @Nullable Long meanOfCores(int partition, int offset, int bytes) {
    long sum = 0;
    int count = 0;
    for (int core = 0; core < CORES_PER_PARTITION && layout.partitions() != NONE; core++) {
      Long value =
          field(
              layout.partitions() + partition * layout.partitionBytes() + offset + core * bytes,
              bytes);
      sum += requireNonNullElse(value, 0L);
      count += value == null ? 0 : 1;
    }
    return count == 0 ? null : Long.valueOf(sum / count);
  }

  private int format() {
    return table.length < 4 ? 0 : table[2];
  }

  private @Nullable Long field(int offset, int bytes) {
    if (offset == NONE || offset + bytes > table.length) {
      return null;
    }
    long value = 0;
    for (int i = bytes - 1; i >= 0; i--) {
      value = value << 8 | (table[offset + i] & 0xFF);
    }
    return value == -1L >>> (64 - 8 * bytes) ? null : Long.valueOf(value);
  }
}
