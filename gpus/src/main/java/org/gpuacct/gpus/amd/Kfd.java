package org.gpuacct.gpus.amd;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Sysfs;
import org.jspecify.annotations.Nullable;

/** The compute driver's view: a node for each GPU or partition, and the processes on them. */
final class Kfd {
  private static final String ROOT = "/sys/class/kfd/kfd/";

  /**
   * A GPU or a partition.
   *
   * @param ordinal its number in ROCR_VISIBLE_DEVICES, for a process that can open all
   * @param slot its PCI address without the function
   * @param function which numbers a card's partitions
   * @param gpuId the key of its processes
   */
  record Node(
      int ordinal,
      String slot,
      int function,
      String renderFile,
      String gpuId,
      long uniqueId,
      @Nullable Long memoryBytes) {}

  private Kfd() {}

  static List<Node> nodes() {
    List<Node> nodes = new ArrayList<>();
    for (File folder : Sysfs.numbered(Sysfs.at(ROOT + "topology/nodes"), "")) {
      Map<String, String> properties = Sysfs.pairs(folder, "properties", ' ');
      ToLongFunction<String> number =
          name -> requireNonNullElse(Sysfs.number(properties.getOrDefault(name, "")), 0L);
      // Processors have nodes too.
      if (number.applyAsLong("simd_count") > 0) {
        long location = number.applyAsLong("location_id");
        HexFormat hex = HexFormat.of();
        nodes.add(
            new Node(
                nodes.size(),
                hex.toHexDigits(number.applyAsLong("domain"), 4)
                    + ":"
                    + hex.toHexDigits(location >> 8, 2)
                    + ":"
                    + hex.toHexDigits((location >> 3) & 0x1F, 2)
                    + ".",
                (int) (location & 7),
                "/dev/dri/renderD" + number.applyAsLong("drm_render_minor"),
                Sysfs.text(folder, "gpu_id"),
                number.applyAsLong("unique_id"),
                Sysfs.number(
                    Sysfs.pairs(folder, "mem_banks/0/properties", ' ')
                        .getOrDefault("size_in_bytes", ""))));
      }
    }
    return nodes;
  }

  /** A process has files for every GPU that it can see, so only memory shows which it uses. */
  static void readProcesses(Reading reading, @Nullable Node node) {
    File folder = Sysfs.at(ROOT + "proc");
    if (node == null || node.gpuId().isEmpty() || !folder.canRead()) {
      reading.miss(Feature.PROCESSES, "KFD, the compute driver, does not list them");
      return;
    }
    List<GpuProcess> processes = new ArrayList<>();
    for (File process : Sysfs.numbered(folder, "")) {
      Long bytes = Sysfs.number(process, "vram_" + node.gpuId());
      if (bytes != null && bytes > 0) {
        processes.add(new GpuProcess(Long.parseLong(process.getName()), bytes, 0));
      }
    }
    reading.setProcesses(processes);
  }
}
