package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One GPU in slurmd's list.
 *
 * @param type empty if it has none
 * @param files with commas between them; empty until it is known which GPU this is
 * @param link its own place in its {@code Links}, by which detected GPUs are sorted
 */
record Gres(String type, String files, int link) {
  static final int NO_LINK = Integer.MAX_VALUE;

  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");
  private static final Pattern COUNTED = Pattern.compile("(\\w+)(?::(.+?))??(?::(\\d{1,9}))?");

  /** As Slurm sorts: nvidia2 comes before nvidia10, and a GPU with no file last. */
  static final Comparator<Gres> BY_FILES =
      Comparator.comparing((Gres gpu) -> gpu.files.isEmpty())
          .thenComparing(
              gpu ->
                  NUMBER
                      .matcher(gpu.files)
                      .replaceAll(
                          number -> "0".repeat(9 - number.group().length()) + number.group()));

  Gres withType(String name) {
    return new Gres(name, files, link);
  }

  /**
   * Reads a node's resources, such as {@code gpu:a100:2(S:0),gpu:t4:1,shard:8}.
   *
   * @return how many of a kind it has, by type and in their order
   */
  static Map<String, Integer> counts(String resources, String kind) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    for (String item : resources.replaceAll("\\([^)]*\\)", "").split(",", -1)) {
      Matcher part = COUNTED.matcher(item.strip().replace("::", ":"));
      if (part.matches() && part.group(1).equals(kind)) {
        counts.merge(
            requireNonNullElse(part.group(2), ""),
            Integer.parseInt(requireNonNullElse(part.group(3), "1")),
            Integer::sum);
      }
    }
    return counts;
  }

  static int total(String resources, String kind) {
    return counts(resources, kind).values().stream().mapToInt(Integer::intValue).sum();
  }
}
