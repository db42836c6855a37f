package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.Portion;
import org.gpuacct.schedulers.Scheduler;

/**
 * A node's GPUs in Slurm's order. Slurm's numbers are positions in this list, and neither minor
 * numbers nor the driver's indexes.
 *
 * @param names each one's device files, with commas between them; a slice has several
 * @param parts by a kind of sharing and a GPU's name, into how many parts it is cut
 */
record GpuList(List<String> names, boolean hasSeveralTypes, Map<String, Integer> parts) {
  private static final Pattern LINE =
      Pattern.compile("Gres Name=(gpu|shard|mps) Type=(\\S+) Count=(\\d{1,6}) (?:.* )?File=(\\S+)");

  /** Reads the output of {@code slurmd -G}. */
  static GpuList parse(String output) {
    List<String> names = new ArrayList<>();
    Set<String> types = new HashSet<>();
    Map<String, Integer> parts = new HashMap<>();
    for (Matcher line = LINE.matcher(output); line.find(); ) {
      int count = Integer.parseInt(line.group(3));
      List<String> files = Ranges.names(line.group(4));
      if (!line.group(1).equals(Grant.WHOLE)) {
        parts.put(line.group(1) + String.join(",", files), count);
        continue;
      }
      types.add(line.group(2));
      for (int i = 0; i < count; i++) {
        names.add(files.size() == count ? files.get(i) : count == 1 ? String.join(",", files) : "");
      }
    }
    return new GpuList(names, types.size() > 1, parts);
  }

  /** Whether a job may hold only a part of one, of which its hook says nothing. */
  boolean areShared() {
    return !parts.isEmpty();
  }

  boolean isShared(String position) {
    return at(Grant.whole(position)).names().stream()
        .anyMatch(
            name ->
                parts.getOrDefault("shard" + name, 0) + parts.getOrDefault("mps" + name, 0) > 0);
  }

  Scheduler.Device at(Grant grant) {
    int position = Integer.parseInt(grant.position());
    String name = position < names.size() ? names.get(position) : "";
    int all =
        grant.kind().equals(Grant.WHOLE)
            ? grant.parts()
            : parts.getOrDefault(grant.kind() + name, 0);
    // Neither a part of unknown size must be credited with the whole GPU, nor a slice: Slurm 22.05
    // takes MultipleFiles apart, and then lists the card's own file once for each of its slices.
    return name.isEmpty() || all == 0 || Collections.frequency(names, name) > 1
        ? new Scheduler.Device(grant.position(), null)
        : new Scheduler.Device(
            grant.position(),
            List.of(name),
            new Portion(Math.min(1, (double) grant.parts() / all), 0, 1));
  }
}
