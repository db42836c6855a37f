package org.gpuacct.gpus.nvidia;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.gpus.Calls;
import org.gpuacct.gpus.Depth;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.Library;
import org.gpuacct.gpus.Reading;

/** The memory and the processes of a card or of a slice. */
record Occupants(Calls nvml) {
  private static final int MEMORY_V2 = 0x02000028;
  private static final int PROCESS_BYTES = 16;
  private static final int WORK_BYTES = 32;

  void read(Reading reading, long device, Depth depth) {
    boolean hasMemory = readMemory(reading, device);
    if (depth.isFull() || !hasMemory) {
      Map<Long, GpuProcess> processes = new LinkedHashMap<>();
      if (list("nvmlDeviceGetComputeRunningProcesses", device, processes)) {
        Map<Long, GpuProcess> clients = new LinkedHashMap<>();
        if (depth == Depth.PER_PROCESS
            && list("nvmlDeviceGetMPSComputeRunningProcesses", device, clients)
            && !clients.isEmpty()) {
          processes.putAll(clients);
          // The server may run inside one client's job, and the others would then seem idle.
          reading.miss(Feature.PROCESS_UTILIZATION, "under MPS, all work counts as the server's");
        }
        reading.setProcesses(List.copyOf(processes.values()));
      } else {
        reading.miss(Feature.PROCESSES, nvml.fault());
      }
    }
    if (!hasMemory) {
      // A card with unified memory knows only what each process has.
      reading.setMemoryOfProcesses(null);
    }
  }

  /** Adds what each process has done since a time, also those that only draw or have ended. */
  void readWork(Reading reading, long device, long sinceUs) {
    if (reading.gap(Feature.PROCESS_UTILIZATION).isPresent()) {
      return;
    }
    List<GpuProcess> listed = reading.processes();
    int capacity = NvidiaCard.LIST_BYTES / WORK_BYTES;
    nvml.setU32(0, capacity);
    boolean hasWork =
        nvml.ask(
            "nvmlDeviceGetProcessUtilization",
            device,
            nvml.out + NvidiaCard.LIST_OFFSET,
            nvml.out,
            sinceUs);
    if (listed == null || (!hasWork && nvml.status() != Nvidia.NOT_FOUND)) {
      reading.miss(
          Feature.PROCESS_UTILIZATION, listed == null ? "it lists no processes" : nvml.fault());
      return;
    }
    Map<Long, GpuProcess> processes = new LinkedHashMap<>();
    listed.forEach(process -> processes.put(process.id(), process));
    for (long i = 0, n = hasWork ? Math.min(nvml.u32(0), capacity) : 0; i < n; i++) {
      long at = NvidiaCard.LIST_OFFSET + i * WORK_BYTES;
      GpuProcess entry = new GpuProcess(nvml.u32(at), 0L, nvml.u32(at + 16));
      if (entry.isPlausible() && entry.work() <= 100) {
        processes.merge(
            entry.id(),
            entry,
            (sum, more) -> new GpuProcess(sum.id(), sum.memoryBytes(), sum.work() + more.work()));
      }
    }
    reading
        .setProcesses(List.copyOf(processes.values()))
        .setFlag(Feature.PROCESS_UTILIZATION, true);
  }

  /** Only the second version of the call leaves out the driver's own reserve. */
  private boolean readMemory(Reading reading, long device) {
    if (nvml.ask("nvmlDeviceGetMemoryInfo_v2", device, nvml.struct(0, 40, MEMORY_V2))) {
      reading.setMemory(nvml.u64(32), nvml.u64(8));
    } else if (nvml.ask(
        reading, Feature.MEMORY_TOTAL_BYTES, "nvmlDeviceGetMemoryInfo", device, nvml.out)) {
      reading.setMemory(nvml.u64(16), nvml.u64(0));
    }
    return nvml.status() == Library.SUCCESS;
  }

  /** Only the first version of these calls has had records of one size in every driver. */
  private boolean list(String function, long device, Map<Long, GpuProcess> processes) {
    int capacity = NvidiaCard.LIST_BYTES / PROCESS_BYTES;
    nvml.setU32(0, capacity);
    if (!nvml.ask(function, device, nvml.out, nvml.out + NvidiaCard.LIST_OFFSET)) {
      return false;
    }
    for (long i = 0, n = Math.min(nvml.u32(0), capacity); i < n; i++) {
      long at = NvidiaCard.LIST_OFFSET + i * PROCESS_BYTES;
      long bytes = nvml.u64(at + 8);
      processes.put(
          nvml.u32(at), new GpuProcess(nvml.u32(at), bytes < 0 ? null : Long.valueOf(bytes), 0));
    }
    return true;
  }
}
