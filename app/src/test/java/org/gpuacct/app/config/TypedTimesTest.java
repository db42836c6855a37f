package org.gpuacct.app.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypedTimesTest {
  /** A Wednesday. */
  private static final ZonedDateTime NOW =
      ZonedDateTime.parse("2026-04-08T15:00+02:00[Europe/Paris]");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      2026-03-01        | 2026-03-01T00:00+01:00
      2026/4/1 14:30    | 2026-04-01T14:30+02:00
      2026-03-01T08:00Z | 2026-03-01T08:00Z
      2026-03           | 2026-03-01T00:00+01:00
      1 March           | 2026-03-01T00:00+01:00
      Mar. 2nd, 2025    | 2025-03-02T00:00+01:00
      02-Mar-2025       | 2025-03-02T00:00+01:00
      1 March 14:30     | 2026-03-01T14:30+01:00
      December          | 2025-12-01T00:00+01:00
      March 2025        | 2025-03-01T00:00+01:00
      Monday            | 2026-04-06T00:00+02:00
      last wed          | 2026-04-01T00:00+02:00
      yesterday 9:00    | 2026-04-07T09:00+02:00
      09:15             | 2026-04-08T09:15+02:00
      this month        | 2026-04-01T00:00+02:00
      this quarter      | 2026-04-01T00:00+02:00
      last quarter      | 2026-01-01T00:00+01:00
      7d                | 2026-04-01T15:00+02:00
      now-2hours        | 2026-04-08T13:00+02:00
      a week ago        | 2026-04-01T15:00+02:00
      last week         | 2026-04-01T15:00+02:00
      last 3 days       | 2026-04-05T15:00+02:00
      1-12:00:00        | 2026-04-07T03:00+02:00
      """)
  void readsWhatPeopleType(String typed, String meant) {
    assertThat(TypedTimes.parse(typed, NOW)).contains(ZonedDateTime.parse(meant).toInstant());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"03/01/2026", "1.3.2026", "31 February", "2026-13-01", "7", "", "soon", "999999y"})
  void neverGuesses(String typed) {
    assertThat(TypedTimes.parse(typed, NOW)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "friday noon, 2026-03-06T12:00:00Z",
    "Wednesday 09:00, 2026-03-11T09:00:00Z",
    "tomorrow, 2026-03-05T00:00:00Z",
    "in 3d, 2026-03-07T10:00:00Z",
    "1 March, 2027-03-01T00:00:00Z",
    "2026-04-01, 2026-04-01T00:00:00Z",
    "2026-01-01,",
    "yesterday,",
    "2 days ago,",
    "1M,"
  })
  void readsATimeThatIsToCome(String typed, Instant expected) {
    assertThat(TypedTimes.ahead(typed, ZonedDateTime.parse("2026-03-04T10:00:00Z")))
        .isEqualTo(Optional.ofNullable(expected));
  }
}
