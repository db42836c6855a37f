package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNullElse;

import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpuacct.host.text.Lines;
import org.gpuacct.host.text.TextInput;
import org.jspecify.annotations.Nullable;

/**
 * The table that nvidia-smi prints with no options, again and again. Each GPU's two lines make a
 * row, and whatever else a job has printed between the tables is passed over.
 */
final class SmiScreens implements LineSplitter {
  private static final List<String> HEADER =
      List.of(
          "index",
          "name",
          "pci.bus_id",
          "temperature.gpu",
          "power.draw",
          "power.limit",
          "memory.used",
          "memory.total",
          "utilization.gpu");
  private static final Pattern FIRST =
      Pattern.compile("\\|\\s+(\\d+)\\s+([^|]+?)\\s+\\S+\\s*\\|\\s*(\\p{XDigit}+:\\S+)[^|]*\\|.*");
  private static final Pattern SECOND =
      Pattern.compile(
          "\\|\\s*\\S+\\s+(\\S+)\\s+\\S+\\s+(\\S+) /\\s*(\\S+)\\s*\\|\\s*(?:(\\S+) /\\s*(\\S+)|[^|]*?)\\s*\\|\\s*(\\S+).*");

  static boolean areIn(String head) {
    return head.contains("| NVIDIA-SMI ") && head.contains("GPU-Util");
  }

  @Override
  public Supplier<@Nullable LogLine> lines(TextInput input, Reader text) {
    Lines lines = new Lines(input, text);
    return () -> {
      List<String> cells = new ArrayList<>();
      for (String read = lines.next(); read != null; read = lines.next()) {
        String line = read.strip();
        if (!cells.isEmpty() && !line.isEmpty()) {
          cells.addAll(groups(SECOND, line));
          return new LogLine(lines.number(), cells);
        }
        if (line.startsWith("| NVIDIA-SMI ")) {
          return new LogLine(lines.number(), HEADER);
        }
        if (TimeLines.isTime(line)) {
          return new LogLine(lines.number(), List.of(line));
        }
        cells.addAll(groups(FIRST, line));
      }
      return null;
    };
  }

  private static List<String> groups(Pattern pattern, String line) {
    Matcher parts = pattern.matcher(line.length() < 200 ? line : "");
    return !parts.matches()
        ? List.of()
        : IntStream.rangeClosed(1, parts.groupCount())
            .mapToObj(i -> requireNonNullElse(parts.group(i), "N/A"))
            .toList();
  }
}
