package org.gpuacct.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CalendarPeriodTest {
  private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
  private static final long NEW_YEARS_NIGHT_MS =
      Instant.parse("2026-12-31T23:30:00Z").toEpochMilli();

  @ParameterizedTest
  @CsvSource({
    "2026-Q3, 2026-Q3, 2208",
    "q4 2026, 2026-Q4, 2209",
    "2026q1, 2026-Q1, 2159",
    "Last  Quarter, 2026-Q4, 2209",
    "this month, 2027-01, 744",
    "2026-9, 2026-09, 720",
    "2026, 2026, 8760",
    "this week, 2026-W53, 168",
    "2026-W01, 2026-W01, 168",
    "2026-03-29, 2026-03-29, 23",
    "yesterday, 2026-12-31, 24",
    "2026-Q5,,",
    "2026-Q0,,",
    "2027-W53,,",
    "2026-13,,",
    "2026-02-30,,",
    "7d,,"
  })
  void readsWhatPeopleType(String typed, String label, Long hours) {
    Optional<CalendarPeriod> period = CalendarPeriod.parse(typed, NEW_YEARS_NIGHT_MS, BERLIN);

    assertThat(period.map(CalendarPeriod::label).orElse(null)).isEqualTo(label);
    assertThat(period.map(one -> one.in(BERLIN).lengthMs() / 3_600_000).orElse(null))
        .isEqualTo(hours);
  }

  @Test
  void everyPeriodReadsBackFromItsLabelAndMeetsItsNeighbours() {
    new Random(1)
        .ints(300, 11_000, 40_000)
        .mapToObj(LocalDate::ofEpochDay)
        .forEach(
            day -> {
              for (CalendarPeriod.Length length : CalendarPeriod.Length.values()) {
                CalendarPeriod period = CalendarPeriod.around(length, day);
                assertThat(CalendarPeriod.parse(period.label(), 0, BERLIN)).contains(period);
                assertThat(period.previous().in(BERLIN).endMs())
                    .isEqualTo(period.in(BERLIN).startMs());
              }
            });
  }
}
