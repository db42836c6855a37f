package org.gpuacct.importer.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.model.Metric;
import org.gpuacct.reports.GpuReport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MixedHostsTest extends LogReading {
  /**
   * Two hosts with two GPUs each, for ten minutes. The first works at 90 %, and the second at 10 %.
   */
  private static String log(String column, int lagSeconds, boolean isOneAfterTheOther) {
    Stream<int[]> rows = IntStream.range(0, 44).mapToObj(i -> new int[] {i / 4, i / 2 % 2, i % 2});
    return rows.sorted(Comparator.comparingInt(row -> isOneAfterTheOther ? row[1] : 0))
        .map(
            row ->
                "%d,%s,%d,%d,200\n"
                    .formatted(
                        1_772_000_000 + 60 * row[0] + lagSeconds * row[1],
                        "h" + row[1],
                        row[2],
                        90 - 80 * row[1]))
        .collect(
            Collectors.joining(
                "", "timestamp," + column + ",index,utilization.gpu,power.draw\n", ""));
  }

  @ParameterizedTest
  @CsvSource({
    "server, 2, false",
    "server, 30, false",
    "box, 0, false",
    "box, 2, false",
    "box, 2, true",
    "cluster, 0, true"
  })
  void aColumnOfAnyNameTellsHostsApart(String column, int lagSeconds, boolean isOneAfterTheOther)
      throws IOException {
    assertThat(read(log(column, lagSeconds, isOneAfterTheOther)).gpus())
        .extracting(
            GpuReport::node,
            GpuReport::utilizationPct,
            gpu -> gpu.get(Metric.ENERGY_MILLIJOULES.figure()))
        .containsExactly(
            tuple("h0", 90.0, 12e4),
            tuple("h0", 90.0, 12e4),
            tuple("h1", 10.0, 12e4),
            tuple("h1", 10.0, 12e4));
    assertThat(warnings).singleElement().asString().contains(column + " as node");
  }

  @Test
  void whatMayBeOneHostOrTwoIsRefusedByItsColumn() throws IOException {
    assertThatThrownBy(() -> read(log("box", 30, false)))
        .hasMessageContainingAll("'box'", "--columns");
    assertThatThrownBy(() -> read(log("box", 0, false).replaceAll("box,|h\\d,", "")))
        .hasMessageContaining("several readings at one time");

    hints =
        new FileHints(
            null, null, List.of("timestamp", "-", "index", "utilization.gpu", "power.draw"));
    assertThat(read(log("box", 30, false)).gpuCount()).isEqualTo(2);
  }

  @Test
  void aLabelThatChangesOverTimeIsNoHost() throws IOException {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      int lasts = 2 + random.nextInt(40);
      StringBuilder log = new StringBuilder("timestamp,index,phase,state,step,utilization.gpu\n");
      for (int i = 0; i < 30 + seed; i++) {
        log.append(
            "%d,0,p%d,P%d,%d,50\n"
                .formatted(
                    1_772_000_000_000L + 1000L * i + random.nextInt(4 * seed + 1),
                    i / lasts % 3,
                    random.nextInt(3),
                    i / 2));
      }

      assertThat(read(log.toString()).gpuCount()).as("seed %d", seed).isOne();
    }
  }

  @Test
  void hostsThatTakeTurnsWithNoColumnAreRefusedAndRoundedTimesAreNot() throws IOException {
    assertThatThrownBy(() -> read(log("box", 2, false).replaceAll("box,|h\\d,", "")))
        .hasMessageContainingAll("2 paces", "hostname");

    String rounded =
        IntStream.range(0, 100)
            .mapToObj(i -> (1_772_000_000 + 3 * i / 2) + ",0,50\n")
            .collect(Collectors.joining("", "timestamp,index,utilization.gpu\n", ""));
    assertThat(read(rounded).utilizationPct()).isEqualTo(50);
  }
}
