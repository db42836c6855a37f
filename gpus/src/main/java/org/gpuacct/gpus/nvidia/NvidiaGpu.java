package org.gpuacct.gpus.nvidia;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.jspecify.annotations.Nullable;

/** Reads one card. Its buffer is never freed, since a call that hangs may still write to it. */
public final class NvidiaGpu implements GpuReader {
  private static final int UTILIZATION_RING = 1;
  private static final int BANDWIDTH_RING = 2;
  private static final int RING_CAPACITY = 512;
  private static final int RING_ENTRY_BYTES = 16;
  private static final int RING_OFFSET = 16;
  private static final int PROCESS_BYTES = 16;
  private static final int TEXT_BYTES = 96;
  private static final int MEMORY_V2 = 0x02000028;
  private static final int TEMPERATURE_V1 = 0x0100000C;
  private static final long MAX_POWER_MILLIWATTS = 10_000_000;
  private static final long MAX_TEMPERATURE_CELSIUS = 200;

  /** The hardware's slowdown, the two for heat, and the power brake. */
  private static final long SLOWDOWNS = 0x8 | 0x20 | 0x40 | 0x80;

  private final Nvml nvml;
  private final int index;
  private final Clocks clocks;
  private final MemorySegment buffer =
      Arena.global().allocate(RING_OFFSET + RING_CAPACITY * RING_ENTRY_BYTES, 8);
  private final long out = buffer.address();
  private final SampleRing utilizationRing = new SampleRing();
  private final SampleRing bandwidthRing = new SampleRing();
  private @Nullable Gpu gpu;
  private long device;
  private int lastFault = Nvml.NOT_SUPPORTED;

  private record Memory(@Nullable Long usedBytes, @Nullable Long totalBytes) {
    static final Memory UNKNOWN = new Memory(null, null);

    static Memory checked(long usedBytes, long totalBytes) {
      return totalBytes > 0 && usedBytes >= 0 && usedBytes <= totalBytes
          ? new Memory(usedBytes, totalBytes)
          : UNKNOWN;
    }
  }

  private NvidiaGpu(Nvml nvml, int index, Clocks clocks) {
    this.nvml = nvml;
    this.index = index;
    this.clocks = clocks;
  }

  public static List<GpuReader> all(Clocks clocks) {
    Nvml nvml = Nvml.open();
    MemorySegment count = Arena.global().allocate(JAVA_INT);
    if (nvml.call("nvmlDeviceGetCount_v2", count.address()) != Nvml.SUCCESS
        || count.get(JAVA_INT, 0) <= 0) {
      throw new Failure("the NVIDIA driver sees no GPU; check that nvidia-smi lists one");
    }
    return IntStream.range(0, count.get(JAVA_INT, 0))
        .<GpuReader>mapToObj(index -> new NvidiaGpu(nvml, index, clocks))
        .toList();
  }

  @Override
  public Reading read(boolean withProcesses) {
    if (gpu == null) {
      gpu = identify();
    }
    // The counter comes first, since its value belongs to the moment.
    Long energy =
        ask("nvmlDeviceGetTotalEnergyConsumption", device, out) && u64(0) >= 0 ? u64(0) : null;
    long atMs = clocks.monotonicMs();
    boolean rates = ask("nvmlDeviceGetUtilizationRates", device, out);
    Long utilization = rates ? permille(u32(0)) : null;
    Long bandwidth = rates ? permille(u32(4)) : null;
    Long power =
        ask("nvmlDeviceGetPowerUsage", device, out) && u32(0) <= MAX_POWER_MILLIWATTS
            ? u32(0)
            : null;
    Memory memory = memory();
    List<Window> ring = drain(UTILIZATION_RING, utilizationRing);
    if (energy == null && !rates && power == null && memory.usedBytes() == null && ring.isEmpty()) {
      throw new Failure(Nvml.describe(lastFault));
    }
    return new Reading(
        gpu,
        atMs,
        new Reading.Activity(ring, utilization),
        new Reading.Activity(drain(BANDWIDTH_RING, bandwidthRing), bandwidth),
        energy,
        power,
        memory.usedBytes(),
        memory.totalBytes(),
        temperatureCelsius(),
        withProcesses ? powerLimitMilliwatts() : null,
        withProcesses && isThrottled(),
        withProcesses ? processIds() : null);
  }

  private Gpu identify() {
    if (!ask("nvmlDeviceGetHandleByIndex_v2", index, out)) {
      throw new Failure(Nvml.describe(lastFault));
    }
    device = u64(0);
    if (!ask("nvmlDeviceGetUUID", device, out, TEXT_BYTES)) {
      throw new Failure(Nvml.describe(lastFault));
    }
    String uuid = buffer.getString(0);
    String model =
        ask("nvmlDeviceGetName", device, out, TEXT_BYTES) ? buffer.getString(0) : "NVIDIA GPU";
    String deviceFile =
        ask("nvmlDeviceGetMinorNumber", device, out) ? "/dev/nvidia" + u32(0) : null;
    return new Gpu(uuid, model, index, deviceFile);
  }

  private List<Window> drain(int type, SampleRing ring) {
    long valueType = out;
    long count = out + 4;
    ring.forgetIfAhead(clocks);
    buffer.set(JAVA_INT, 4, RING_CAPACITY);
    if (!ask(
        "nvmlDeviceGetSamples",
        device,
        type,
        ring.lastSeenUs(),
        valueType,
        count,
        out + RING_OFFSET)) {
      return List.of();
    }
    List<SampleRing.Entry> entries = new ArrayList<>();
    for (long i = 0, n = Math.min(u32(4), RING_CAPACITY); i < n; i++) {
      long at = RING_OFFSET + i * RING_ENTRY_BYTES;
      // The value is a union of eight bytes, of which the driver sets only four.
      entries.add(new SampleRing.Entry(u64(at), permille(u32(at + 8))));
    }
    return ring.windows(entries, clocks);
  }

  /** Only the first version of the call has had records of one size in every driver. */
  private @Nullable List<Long> processIds() {
    int capacity = RING_CAPACITY * RING_ENTRY_BYTES / PROCESS_BYTES;
    buffer.set(JAVA_INT, 0, capacity);
    if (!ask("nvmlDeviceGetComputeRunningProcesses", device, out, out + RING_OFFSET)) {
      return null;
    }
    List<Long> ids = new ArrayList<>();
    for (long i = 0, n = Math.min(u32(0), capacity); i < n; i++) {
      ids.add(u32(RING_OFFSET + i * PROCESS_BYTES));
    }
    return ids;
  }

  /** Only the second version of the call leaves out the driver's own reserve. */
  private Memory memory() {
    buffer.set(JAVA_INT, 0, MEMORY_V2);
    if (ask("nvmlDeviceGetMemoryInfo_v2", device, out)) {
      return Memory.checked(u64(32), u64(8));
    }
    return ask("nvmlDeviceGetMemoryInfo", device, out)
        ? Memory.checked(u64(16), u64(0))
        : Memory.UNKNOWN;
  }

  private @Nullable Long temperatureCelsius() {
    buffer.set(JAVA_INT, 0, TEMPERATURE_V1);
    buffer.set(JAVA_INT, 4, 0);
    boolean known =
        ask("nvmlDeviceGetTemperatureV", device, out)
            || ask("nvmlDeviceGetTemperature", device, 0, out + 8);
    return known && u32(8) <= MAX_TEMPERATURE_CELSIUS ? u32(8) : null;
  }

  private @Nullable Long powerLimitMilliwatts() {
    return ask("nvmlDeviceGetEnforcedPowerLimit", device, out)
            && u32(0) > 0
            && u32(0) <= MAX_POWER_MILLIWATTS
        ? u32(0)
        : null;
  }

  private boolean isThrottled() {
    return (ask("nvmlDeviceGetCurrentClocksEventReasons", device, out)
            || ask("nvmlDeviceGetCurrentClocksThrottleReasons", device, out))
        && (u64(0) & SLOWDOWNS) != 0;
  }

  /** Drivers return nonsense with a good status. Clamping it would make an idle GPU look busy. */
  private static long permille(long percent) {
    return percent <= 100 ? percent * 10 : Window.IMPOSSIBLE;
  }

  private boolean ask(String function, long... arguments) {
    int status = nvml.call(function, arguments);
    if (status != Nvml.SUCCESS) {
      lastFault = status;
    }
    return status == Nvml.SUCCESS;
  }

  private long u32(long offset) {
    return Integer.toUnsignedLong(buffer.get(JAVA_INT, offset));
  }

  private long u64(long offset) {
    return buffer.get(JAVA_LONG, offset);
  }
}
