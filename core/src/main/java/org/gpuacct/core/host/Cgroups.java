package org.gpuacct.core.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
      if (cells.length == 3 && cells[1].matches("|memory") && path.lookingAt()) {
        String wanted = cells[1].isEmpty() ? "(anon|shmem) \\d+" : "total_(rss|shmem) \\d+";
        try {
          return Files.readAllLines(Path.of(root.toString(), cells[1], path.group(), "memory.stat"))
              .stream()
              .filter(row -> row.matches(wanted))
              .mapToLong(row -> Long.parseLong(row.substring(row.indexOf(' ') + 1)))
              .reduce(Long::sum);
        } catch (IOException _) {
          // The other hierarchy may have the controller.
        }
      }
    }
    return OptionalLong.empty();
  }
}
