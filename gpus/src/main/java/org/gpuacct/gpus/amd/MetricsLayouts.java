package org.gpuacct.gpus.amd;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.util.ArrayList;
import java.util.List;

/**
 * The kernel's structs for versions 1.1 to 1.8 of {@code gpu_metrics}. What is read is named by a
 * {@link MetricsField}, and the other names only say what lies between.
 */
final class MetricsLayouts {
  static final int FIRST = 1;
  static final int LAST = 8;
  static final String PARTITIONS = "partitions";

  private final List<MemoryLayout> members = new ArrayList<>();
  private long bytes;
  private long alignment = 1;

  private MetricsLayouts() {}

  static StructLayout of(int revision) {
    MetricsLayouts table = new MetricsLayouts().add("header", JAVA_SHORT, 2);
    return (revision <= 3 ? table.beforeMi300(revision) : table.fromMi300(revision)).struct();
  }

  private MetricsLayouts beforeMi300(int revision) {
    add("temperatures", JAVA_SHORT, 6);
    add("graphics and memory activity", JAVA_SHORT, 2);
    add(MetricsField.VIDEO_PCT, JAVA_SHORT, 1);
    add("power", JAVA_SHORT, 1);
    add(MetricsField.ENERGY, JAVA_LONG, 1);
    add(MetricsField.CLOCK_NS, JAVA_LONG, 1);
    add("mean frequencies", JAVA_SHORT, 7);
    add(MetricsField.CLOCK_MHZ, JAVA_SHORT, 1);
    add("other present frequencies", JAVA_SHORT, 6);
    add("throttling", JAVA_INT, 1);
    add("fan, link and padding", JAVA_SHORT, 4);
    add(MetricsField.BUSY_SUM, JAVA_INT, 1);
    add("memory's busy sum", JAVA_INT, 1);
    add("memory's temperatures", JAVA_SHORT, 4);
    add("firmware's time", JAVA_LONG, revision >= 2 ? 1 : 0);
    add("voltages and padding", JAVA_SHORT, revision >= 3 ? 4 : 0);
    return add(MetricsField.THROTTLE_REASONS, JAVA_LONG, revision >= 3 ? 1 : 0);
  }

  private MetricsLayouts fromMi300(int revision) {
    boolean hasPartitions = revision >= 6;
    add("temperatures, power and activities", JAVA_SHORT, 6);
    add(MetricsField.VIDEO_PCT, JAVA_SHORT, hasPartitions ? 0 : 4);
    add(MetricsField.JPEG_PCT, JAVA_SHORT, revision == 5 ? 32 : 0);
    add("memory's bandwidth", JAVA_LONG, revision >= 7 ? 1 : 0);
    add(MetricsField.ENERGY, JAVA_LONG, 1);
    add(MetricsField.CLOCK_NS, JAVA_LONG, 1);
    if (hasPartitions) {
      add(MetricsField.CYCLES, JAVA_INT, 1);
      add(MetricsField.PROCESSOR_HOT_CYCLES, JAVA_INT, 1);
      add("cycles at the power cap", JAVA_INT, 1);
      add(MetricsField.SOCKET_HOT_CYCLES, JAVA_INT, 1);
      add(MetricsField.REGULATOR_HOT_CYCLES, JAVA_INT, 1);
      add(MetricsField.MEMORY_HOT_CYCLES, JAVA_INT, 1);
    } else {
      add("throttling", JAVA_INT, 1);
    }
    add("locked clocks", JAVA_INT, 1);
    add("links' widths and speeds", JAVA_SHORT, 4);
    add(MetricsField.BUSY_SUM, JAVA_INT, 1);
    add("memory's busy sum", JAVA_INT, 1);
    add("PCIe's counters", JAVA_LONG, 5);
    add("PCIe's refusals", JAVA_INT, revision >= 5 ? 2 : 0);
    add(MetricsField.LINK_READ_KIB, JAVA_LONG, 8);
    add(MetricsField.LINK_WRITTEN_KIB, JAVA_LONG, 8);
    add("xGMI's states and padding", JAVA_SHORT, revision >= 7 ? 9 : 0);
    add("firmware's time", JAVA_LONG, 1);
    add(MetricsField.CLOCK_MHZ, JAVA_SHORT, 8);
    add("other frequencies", JAVA_SHORT, 13);
    add("count of partitions, or padding", JAVA_SHORT, 1);
    add(PARTITIONS, partition(revision), hasPartitions ? 8 : 0);
    return add("PCIe's recoveries", JAVA_INT, hasPartitions ? 1 : 0);
  }

  private static StructLayout partition(int revision) {
    return new MetricsLayouts()
        .add(MetricsField.CORE_BUSY_PCT, JAVA_INT, 8)
        .add(MetricsField.JPEG_PCT, JAVA_SHORT, revision >= 8 ? 40 : 32)
        .add(MetricsField.VIDEO_PCT, JAVA_SHORT, 4)
        .add(MetricsField.CORE_BUSY_SUM, JAVA_LONG, 8)
        .add(
            "cycles below the limits",
            sequenceLayout(8, JAVA_LONG),
            revision >= 8 ? 4 : revision == 7 ? 1 : 0)
        .struct();
  }

  private MetricsLayouts add(MetricsField field, MemoryLayout type, int count) {
    return add(field.name(), type, count);
  }

  private MetricsLayouts add(String name, MemoryLayout type, int count) {
    if (count > 0) {
      padTo(type.byteAlignment());
      members.add(sequenceLayout(count, type).withName(name));
      bytes += count * type.byteSize();
    }
    return this;
  }

  private StructLayout struct() {
    padTo(alignment);
    return MemoryLayout.structLayout(members.toArray(MemoryLayout[]::new));
  }

  /** As a C compiler does. */
  private void padTo(long multiple) {
    long missing = Math.floorMod(-bytes, multiple);
    if (missing > 0) {
      members.add(paddingLayout(missing));
    }
    bytes += missing;
    alignment = Math.max(alignment, multiple);
  }
}
