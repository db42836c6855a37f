package org.gpuacct.reports.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CsvTextTest {
  record Reading(String nodeName, double pct, List<String> jobs) {}

  private static final Reading READING = new Reading("g01", 72.5, List.of("7"));

  @Test
  void leadingCellsComeBeforeThePlainFields() {
    assertThat(
            CsvText.of(
                CsvText.header(Reading.class, "job", "user"),
                Stream.of(CsvText.row(READING, 7, null))))
        .isEqualTo("job,user,node_name,pct\n7,,g01,72.5\n");
  }

  @Test
  void aListHasItsHeaderEvenIfItIsEmpty() {
    assertThat(CsvText.of(Reading.class, List.of())).isEqualTo("node_name,pct\n");
    assertThat(CsvText.of(Reading.class, List.of(READING))).isEqualTo("node_name,pct\ng01,72.5\n");
  }
}
