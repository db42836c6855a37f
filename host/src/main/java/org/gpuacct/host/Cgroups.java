package org.gpuacct.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a job's memory from its cgroup, of either version. */
public record Cgroups(Path root) {
  public static final Cgroups SYSTEM = new Cgroups(Path.of("/sys/fs/cgroup"));

  /**
   * Without the page cache, which fills any limit.
   *
   * @param listing a process's {@code /proc/PID/cgroup}
   * @param jobs matches a path up to the cgroup that holds one job whole
   */
  public OptionalLong memoryBytes(String listing, Pattern jobs) {
    for (String line : listing.lines().toList()) {
      String[] cells = line.split(":", 3);
      Matcher path = jobs.matcher(cells[cells.length - 1]);
      if (cells.length == 3
          && (cells[1].isEmpty() || cells[1].equals("memory"))
          && path.lookingAt()) {
        try {
          return sum(
              Files.readString(Path.of(root.toString(), cells[1], path.group(), "memory.stat")),
              cells[1].isEmpty() ? List.of("anon", "shmem") : List.of("total_rss", "total_shmem"));
        } catch (IOException _) {
          // The other hierarchy may have the controller.
        }
      }
    }
    return OptionalLong.empty();
  }

  private static OptionalLong sum(String stat, List<String> keys) {
    OptionalLong sum = OptionalLong.empty();
    for (String row : stat.split("\n", -1)) {
      int space = row.indexOf(' ');
      if (space > 0 && keys.contains(row.substring(0, space))) {
        sum = OptionalLong.of(sum.orElse(0) + Long.parseLong(row.substring(space + 1)));
      }
    }
    return sum;
  }
}
