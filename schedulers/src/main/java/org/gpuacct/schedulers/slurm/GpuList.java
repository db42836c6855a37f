package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.schedulers.Scheduler;

/**
 * A node's GPUs in Slurm's order. Slurm's numbers are positions in this list, and neither minor
 * numbers nor the driver's indexes.
 */
record GpuList(List<Scheduler.Device> devices, boolean hasSeveralTypes) {
  private static final Pattern LINE =
      Pattern.compile("Gres Name=gpu Type=(\\S+) Count=(\\d{1,4}) (?:.* )?File=(\\S+)");

  /** Reads the output of {@code slurmd -G}. */
  static GpuList parse(String output) {
    List<Scheduler.Device> devices = new ArrayList<>();
    Set<String> types = new HashSet<>();
    for (Matcher line = LINE.matcher(output); line.find(); ) {
      types.add(line.group(1));
      int count = Integer.parseInt(line.group(2));
      List<String> files = Ranges.names(line.group(3));
      for (int i = 0; i < count; i++) {
        // A slice has several files. It must not be credited with the whole card that one names.
        devices.add(
            new Scheduler.Device(
                String.valueOf(devices.size()), files.size() == count ? files.get(i) : null));
      }
    }
    return new GpuList(devices, types.size() > 1);
  }

  Scheduler.Device at(String position) {
    return devices.stream()
        .filter(device -> device.slot().equals(position))
        .findFirst()
        .orElse(new Scheduler.Device(position, null));
  }
}
