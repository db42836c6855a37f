package org.gpuacct.gpus.amd;

import java.io.File;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.gpus.Sysfs;
import org.jspecify.annotations.Nullable;

/** What the firmware's table in {@code gpu_metrics} says. */
final class GpuMetrics {
  /** The bits for heat. Those for power are set under any full load. */
  private static final long HOT = 0xFFFFL << 32;

  /** What the whole device, or one partition, is doing. */
  record Activity(@Nullable Long busyPct, @Nullable Long busySum, @Nullable Long videoPct) {}

  private final File device;
  private final MetricsTable table;

  GpuMetrics(File device) {
    this.device = device;
    table = new MetricsTable(Sysfs.bytes(new File(device, "gpu_metrics")));
  }

  /** The formats above 1 are those of a processor's graphics. */
  boolean isIntegrated() {
    return table.format() > 1;
  }

  String version() {
    return table.version();
  }

  /** Only the Instinct cards, which also have the busy sum, count it in the stated 2^-16 J. */
  @Nullable Long energyMillijoules() {
    Long steps = one(MetricsField.BUSY_SUM) == null ? null : one(MetricsField.ENERGY);
    return steps == null || steps <= 0 ? null : Long.valueOf((long) (steps / 65.536));
  }

  Activity ofDevice() {
    Long videoPct =
        highest(table.ofCard(MetricsField.VIDEO_PCT), table.ofCard(MetricsField.JPEG_PCT));
    return new Activity(
        Sysfs.number(device, "gpu_busy_percent"),
        one(MetricsField.BUSY_SUM),
        videoPct != null ? videoPct : Sysfs.number(device, "vcn_busy_percent"));
  }

  /** Each of its cores has figures of its own. */
  Activity ofPartition(int number, int count) {
    return new Activity(
        mean(table.ofPartition(MetricsField.CORE_BUSY_PCT, number, count)),
        mean(table.ofPartition(MetricsField.CORE_BUSY_SUM, number, count)),
        highest(
            table.ofPartition(MetricsField.VIDEO_PCT, number, count),
            table.ofPartition(MetricsField.JPEG_PCT, number, count)));
  }

  /** 0 where the table does not list them. */
  int coreCount() {
    return table.ofCard(MetricsField.CORE_BUSY_PCT).size();
  }

  @Nullable Long cycles() {
    Long cycles = one(MetricsField.CYCLES);
    Long clockNs = one(MetricsField.CLOCK_NS);
    return cycles != null ? cycles : clockNs == null ? null : Long.valueOf(clockNs / 1_000_000);
  }

  @Nullable Long clockMhz() {
    return one(MetricsField.CLOCK_MHZ);
  }

  /** Over all of its xGMI links. */
  @Nullable Long linkKib(MetricsField direction) {
    return table.ofCard(direction).stream().reduce(Long::sum).orElse(null);
  }

  /** In version 1.3. */
  @Nullable Boolean isHot() {
    Long reasons = one(MetricsField.THROTTLE_REASONS);
    return reasons == null ? null : Boolean.valueOf((reasons & HOT) != 0);
  }

  /** From version 1.6 on: the cycles in which heat slowed it. */
  @Nullable Long hotCycles() {
    return Stream.of(
            MetricsField.PROCESSOR_HOT_CYCLES,
            MetricsField.SOCKET_HOT_CYCLES,
            MetricsField.REGULATOR_HOT_CYCLES,
            MetricsField.MEMORY_HOT_CYCLES)
        .flatMap(field -> table.ofCard(field).stream())
        .reduce(Long::sum)
        .orElse(null);
  }

  private @Nullable Long one(MetricsField field) {
    return mean(table.ofCard(field));
  }

  private static @Nullable Long mean(List<Long> values) {
    return values.stream().reduce(Long::sum).map(sum -> sum / values.size()).orElse(null);
  }

  private static @Nullable Long highest(List<Long> some, List<Long> others) {
    return Stream.concat(some.stream(), others.stream()).max(Long::compare).orElse(null);
  }
}
