package org.gpuacct.gpus.nvidia;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.LibraryCalls;
import org.jspecify.annotations.Nullable;

/** What the driver says that each process has done: the percentage of its busiest engine. */
final class ProcessWork {
  private static final int REQUEST_BYTES = 24;
  private static final int REQUEST_V1 = 1 << 24 | REQUEST_BYTES;
  private static final int ROOM_BYTES =
      NvidiaCard.LIST_OFFSET + NvidiaCard.LIST_BYTES - REQUEST_BYTES;

  /** An entry's size, and the offsets of its process and of its engines' percentages. */
  private record Entry(int bytes, int process, List<Integer> engines) {}

  private static final Entry NEWER = new Entry(40, 8, List.of(12, 20, 24, 28, 32));
  private static final Entry OLDER = new Entry(32, 0, List.of(16, 24, 28));

  private ProcessWork() {}

  /** Null if it does not say. Old drivers lack the one call, and the other fails on new cards. */
  static @Nullable List<GpuProcess> since(LibraryCalls nvml, long device, long sinceUs) {
    long list = nvml.out + REQUEST_BYTES;
    long request = nvml.struct(0, REQUEST_BYTES, REQUEST_V1);
    nvml.setU32(4, ROOM_BYTES / NEWER.bytes());
    nvml.setU64(8, sinceUs);
    nvml.setU64(16, list);
    if (nvml.ask("nvmlDeviceGetProcessesUtilizationInfo", device, request)) {
      return entries(nvml, NEWER);
    }
    nvml.setU32(4, ROOM_BYTES / OLDER.bytes());
    if (nvml.status() != Nvidia.NOT_FOUND
        && nvml.ask("nvmlDeviceGetProcessUtilization", device, list, nvml.out + 4, sinceUs)) {
      return entries(nvml, OLDER);
    }
    return nvml.status() == Nvidia.NOT_FOUND ? List.of() : null;
  }

  private static List<GpuProcess> entries(LibraryCalls nvml, Entry entry) {
    List<GpuProcess> processes = new ArrayList<>();
    for (long i = 0, n = Math.min(nvml.u32(4), ROOM_BYTES / entry.bytes()); i < n; i++) {
      long at = REQUEST_BYTES + i * entry.bytes();
      long percent = 0;
      for (int engine : entry.engines()) {
        percent = nvml.u32(at + engine) <= 100 ? Math.max(percent, nvml.u32(at + engine)) : percent;
      }
      GpuProcess process = new GpuProcess(nvml.u32(at + entry.process()), 0L, percent);
      if (process.isPlausible() && percent > 0) {
        processes.add(process);
      }
    }
    return processes;
  }
}
