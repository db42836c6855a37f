package org.gpuacct.importer.log;

import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.gpuacct.host.text.Lines;
import org.gpuacct.host.text.TextInput;
import org.jspecify.annotations.Nullable;

/**
 * The columns of {@code nvidia-smi dmon} and {@code dcgmi dmon}, whose header starts with a hash. A
 * wrapper may have put a time before each line.
 */
final class SpaceSplitter implements LineSplitter {
  private static final Pattern HEADER =
      Pattern.compile("(?im)^[^#\\n]{0,64}#\\s*(gpu|date|time|entity|id)[ \\t]+\\w");

  /** dcgmi's name for what a row is of has a blank in it. */
  private static final Pattern BLANKS = Pattern.compile("(?<!\\b(?:GPU|GPU-I|GPU-CI))\\s+");

  private static final Pattern WIDE_BLANKS = Pattern.compile("\\s{2,}");

  static boolean hasHeader(String head) {
    return HEADER.matcher(head).find();
  }

  @Override
  public Supplier<@Nullable LogLine> lines(TextInput input, Reader text) {
    Lines lines = new Lines(input, text);
    return new Supplier<>() {
      private int timeWords;
      private int width;

      @Override
      public @Nullable LogLine get() {
        String line = lines.next();
        if (line == null) {
          return null;
        }
        if (hasHeader(line)) {
          String time = line.substring(0, line.indexOf('#')).strip();
          timeWords = time.isEmpty() ? 0 : BLANKS.split(time, -1).length;
          List<String> cells = cells(line.replace('#', ' ').toLowerCase(Locale.ROOT), BLANKS);
          width = cells.size();
          return new LogLine(lines.number(), cells);
        }
        List<String> cells = cells(line, BLANKS);
        return new LogLine(lines.number(), cells.size() > width ? cells(line, WIDE_BLANKS) : cells);
      }

      private List<String> cells(String line, Pattern between) {
        if (TimeLines.isTime(line.strip())) {
          return List.of(line.strip());
        }
        List<String> words = List.of(BLANKS.split(line.strip(), timeWords + 1));
        List<String> cells = new ArrayList<>(List.of(between.split(words.getLast(), -1)));
        if (words.size() > 1) {
          cells.addFirst(String.join(" ", words.subList(0, words.size() - 1)));
        }
        return cells;
      }
    };
  }
}
