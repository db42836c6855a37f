package org.gpuacct.importer.log;

import java.io.Reader;
import java.time.ZoneOffset;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.host.text.WrittenTime;
import org.jspecify.annotations.Nullable;

/**
 * A log whose times stand on lines of their own, as a loop of {@code date} and a tool writes them.
 * The rows below one get it as their first cell.
 */
record TimeLines(LineSplitter rows) implements LineSplitter {
  private static final Pattern WITH_SECONDS = Pattern.compile(".*\\d:\\d\\d:\\d\\d.*|\\d{10}.*");

  static boolean isTime(String text) {
    return text.length() < 64
        && WITH_SECONDS.matcher(text).matches()
        && Stream.of(text, "1970-01-01 " + text)
            .anyMatch(time -> WrittenTime.typed(time, ZoneOffset.UTC).isPresent());
  }

  static boolean isTime(LogLine line) {
    return line.cells().size() == 1 && isTime(line.cells().getFirst());
  }

  @Override
  public Supplier<@Nullable LogLine> lines(TextInput input, Reader text) {
    Supplier<@Nullable LogLine> lines = rows.lines(input, text);
    return new Supplier<>() {
      private String time = LogField.TIME.word;

      @Override
      public @Nullable LogLine get() {
        LogLine line = lines.get();
        for (; line != null && isTime(line); line = lines.get()) {
          time = line.text();
        }
        return line == null || line.isBlank()
            ? line
            : new LogLine(
                line.number(), Stream.concat(Stream.of(time), line.cells().stream()).toList());
      }
    };
  }
}
