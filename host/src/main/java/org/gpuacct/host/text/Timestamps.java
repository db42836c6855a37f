package org.gpuacct.host.text;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one file's times. Where they could mean two things, it refuses and names the flag. */
public final class Timestamps {
  private static final String THEN_A_TIME = "[\"' ,;|\\tT_]+\\d\\d?:\\d\\d";
  private static final Pattern YEAR_FIRST =
      Pattern.compile("\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?" + THEN_A_TIME);
  private static final Pattern YEAR_LAST =
      Pattern.compile("(?<!\\d)(\\d\\d?)[-/](\\d\\d?)[-/](\\d{4}|\\d\\d)" + THEN_A_TIME);
  private static final Pattern SAME_EITHER_WAY = Pattern.compile("0?(\\d\\d?)\\D0?\\1\\D\\d{4}");

  private final TextInput input;
  private final ZoneId zone;
  private final boolean startsWithYears;
  private boolean hasUsedZone;
  private @Nullable Boolean isDayFirst;

  public Timestamps(TextInput input, FileHints hints) {
    this.input = input;
    this.zone = requireNonNullElse(hints.zone(), ZoneId.systemDefault());
    this.isDayFirst = hints.isDayFirst();
    this.startsWithYears =
        YEAR_FIRST.matcher(input.head()).results().count()
            > YEAR_LAST.matcher(input.head()).results().count() + 1;
  }

  public ZoneId zone() {
    return zone;
  }

  /** Whether a time had no zone of its own. */
  public boolean hasUsedZone() {
    return hasUsedZone;
  }

  /**
   * What a text may mean, in order: nothing, one instant, or two where the clocks were set back.
   */
  public List<Long> meaningsMs(String text) {
    WrittenTime time = WrittenTime.parse(text, this::isDayFirst).orElse(null);
    if (time == null || time.local().getYear() < 1970 || time.local().getYear() > 2200) {
      return List.of();
    }
    hasUsedZone |= time.offset() == null;
    List<ZoneOffset> offsets =
        time.offset() != null
            ? List.of(time.offset())
            : zone.getRules().getValidOffsets(time.local());
    if (offsets.isEmpty()) {
      throw input.refusal(
          "has the time "
              + text.strip()
              + ", which the clocks skipped in "
              + zone
              + "; give the zone in which it was written, as in --zone UTC");
    }
    return offsets.stream().map(offset -> time.local().toInstant(offset).toEpochMilli()).toList();
  }

  /** The same for a cell in whole seconds, which a spreadsheet may have made a number. */
  public List<Long> meaningsOfCellMs(String cell) {
    if (cell.matches("\\d[.,]\\d{1,8}[eE]\\+?0?9")) {
      throw input.refusal(
          "has times such as "
              + cell
              + ", of which a spreadsheet has cut off a part; use the original");
    }
    return meaningsMs(
        cell.matches("[3-7]\\d{4}([.,]\\d{1,20})?")
            ? WrittenTime.ofSerialDays(Double.parseDouble(cell.replace(',', '.')), 1000)
            : cell.matches("\\d(\\D\\d{3}){3}") ? cell.replaceAll("\\D", "") : cell);
  }

  /** Whether a time names no zone, and the clocks of one showed it twice. */
  public boolean comesTwiceIn(String text, ZoneId other) {
    return WrittenTime.parse(text, this::isDayFirst)
        .filter(
            time ->
                time.offset() == null && other.getRules().getValidOffsets(time.local()).size() == 2)
        .isPresent();
  }

  /** Among dates that start with the year, one that does not is what is left of a torn line. */
  private Optional<Boolean> isDayFirst(String date) {
    if (startsWithYears) {
      return Optional.empty();
    }
    if (isDayFirst == null && (date.contains(".") || SAME_EITHER_WAY.matcher(date).matches())) {
      return Optional.of(true);
    }
    if (isDayFirst == null) {
      isDayFirst =
          evidence(input.head())
              .or(this::evidenceInWholeFile)
              .orElseThrow(
                  () ->
                      input.refusal(
                          "has dates such as "
                              + date
                              + ", where the day or the month may come first; say which with --day-first or --month-first"));
    }
    return Optional.of(isDayFirst);
  }

  private Optional<Boolean> evidenceInWholeFile() {
    return input
        .again()
        .flatMap(
            again -> {
              try (again) {
                return Stream.generate(new Lines(again)::next)
                    .takeWhile(Objects::nonNull)
                    .flatMap(line -> evidence(requireNonNull(line)).stream())
                    .findFirst();
              }
            });
  }

  /** 26/03/01 tells nothing, since that may be a year too. */
  private static Optional<Boolean> evidence(String text) {
    return YEAR_LAST
        .matcher(text)
        .results()
        .flatMap(
            date ->
                Integer.parseInt(date.group(2)) > 12
                    ? Stream.of(false)
                    : Integer.parseInt(date.group(1)) > 12 && date.group(3).length() == 4
                        ? Stream.of(true)
                        : Stream.<Boolean>empty())
        .findFirst();
  }
}
