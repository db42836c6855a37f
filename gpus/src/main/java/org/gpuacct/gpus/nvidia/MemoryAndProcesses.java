package org.gpuacct.gpus.nvidia;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.gpus.VendorLibrary;
import org.jspecify.annotations.Nullable;

/**
 * The memory and the processes of a card or of a slice.
 *
 * @param numaNode where Linux manages the card's memory, as on Grace Hopper
 */
record MemoryAndProcesses(LibraryCalls nvml, @Nullable Long numaNode) {
  private static final int MEMORY_V2 = 0x02000028;
  private static final int PROCESS_BYTES = 16;

  /** They draw on every card that has a screen, or could have one, and hold none of them. */
  private static final Pattern DESKTOP =
      Pattern.compile(
          "X|Xorg|Xwayland|gnome-shell|mutter.*|kwin.*|plasmashell|sway|weston|xfwm4|sddm-greeter.*");

  void read(Reading reading, long device, ReadDepth depth) {
    boolean hasMemory = readMemory(reading, device);
    if (depth.isFull() || !hasMemory) {
      Map<Long, GpuProcess> processes = new LinkedHashMap<>();
      if (list("nvmlDeviceGetComputeRunningProcesses", device, processes)) {
        Map<Long, GpuProcess> drawing = new LinkedHashMap<>();
        if (list("nvmlDeviceGetGraphicsRunningProcesses", device, drawing)) {
          drawing
              .keySet()
              .removeIf(
                  id -> DESKTOP.matcher(Sysfs.text(new File("/proc/" + id), "comm")).matches());
          drawing.forEach(processes::putIfAbsent);
        }
        Map<Long, GpuProcess> clients = new LinkedHashMap<>();
        if (depth == ReadDepth.PER_PROCESS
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
    List<GpuProcess> working = listed == null ? null : ProcessWork.since(nvml, device, sinceUs);
    if (listed == null || working == null) {
      reading.miss(
          Feature.PROCESS_UTILIZATION, listed == null ? "it lists no processes" : nvml.fault());
      return;
    }
    Map<Long, GpuProcess> processes = new LinkedHashMap<>();
    listed.forEach(process -> processes.put(process.id(), process));
    for (GpuProcess entry : working) {
      processes.merge(
          entry.id(),
          entry,
          (sum, more) -> new GpuProcess(sum.id(), sum.memoryBytes(), sum.work() + more.work()));
    }
    reading
        .setProcesses(List.copyOf(processes.values()))
        .setFlag(Feature.PROCESS_UTILIZATION, true);
  }

  /** Only the second version of the call leaves out the driver's own reserve. */
  private boolean readMemory(Reading reading, long device) {
    if (nvml.ask("nvmlDeviceGetMemoryInfo_v2", device, nvml.struct(0, 40, MEMORY_V2))) {
      reading.setMemory(withoutCache(nvml.u64(32), reading), nvml.u64(8));
    } else if (nvml.ask(
        reading, Feature.MEMORY_TOTAL_BYTES, "nvmlDeviceGetMemoryInfo", device, nvml.out)) {
      reading.setMemory(nvml.u64(16), nvml.u64(0));
    }
    return nvml.status() == VendorLibrary.SUCCESS;
  }

  /** Linux caches files in such a card's memory, and keeps them there when the job has ended. */
  private long withoutCache(long usedBytes, Reading reading) {
    if (numaNode == null || usedBytes < 0 || reading.gpu().slice() != null) {
      return usedBytes;
    }
    File node = Sysfs.at("/sys/devices/system/node/node" + numaNode);
    if (!Sysfs.text(node, "cpulist").isBlank()) {
      return usedBytes; // That is the host's memory nearest to the card.
    }
    String cached =
        Sysfs.pairs(node, "meminfo", ':').getOrDefault("Node " + numaNode + " FilePages", "");
    return Math.max(
        0, usedBytes - 1024 * requireNonNullElse(Sysfs.number(cached.replace(" kB", "")), 0L));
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
