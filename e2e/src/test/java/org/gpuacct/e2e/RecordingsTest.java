package org.gpuacct.e2e;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** `report` on other people's real logs, against figures that were computed apart from gpuacct. */
@Tag("slow")
class RecordingsTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
  }

  private Shell.Result report(String name, String... flags) {
    return shell
        .start(
            List.of(
                Shell.GPUACCT,
                "report",
                Needs.recordings().resolve("nvidia-smi-csv/" + name + ".csv").toString(),
                "--format",
                "json"),
            flags)
        .finish();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      a100-nounits-13ms                   |
      epoch-noheader-2s                   | --columns=epoch,index,power.draw,temperature.gpu,clocks.current.graphics,utilization.gpu
      gb10-elapsed-seconds-10s            |
      h100x4-torn-line-time-backwards     |
      h100x4-units-1s-20min               |
      h100x8-iso-offset-mislabelled       |
      h100x8-units-1s-28min               |
      memory-only-1s-19min                |
      noheader-units-5s-2h40              | --columns=timestamp,utilization.gpu,utilization.memory,memory.used,memory.total,-,power.draw
      rtx3090-nounits-three-power-columns |
      unknown-error-no-utilization        |
      x4-memory-only-noindex              |
      x4-noheader-nounits-noindex         | --columns=timestamp,utilization.gpu,memory.used
      """)
  void givesTheExpectedFigures(String name, String flag) {
    JsonNode gpus =
        report(name, Stream.ofNullable(flag).toArray(String[]::new)).json().path("gpus");

    List<String[]> expected =
        Shell.read(Needs.recordings().resolve("EXPECTED.tsv"))
            .lines()
            .filter(line -> line.contains("/" + name + ".csv"))
            .map(line -> line.split("\t", -1))
            .toList();
    assertThat(gpus).hasSameSizeAs(expected);
    for (String[] row : expected) {
      JsonNode gpu = gpus.path(expected.indexOf(row));
      assertThat(gpu.path("index").asString()).isEqualTo(row[1]);
      check(gpu.path("utilization_pct"), row[4], 1, 0.0011);
      check(gpu.path("memory_peak_bytes"), row[5], 1 << 20, 0);
      check(gpu.path("gpu_seconds"), row[7], 1, 0.0011);
      // The expected power is a plain mean over rows, and ours is weighted by time. The two part
      // where steps are uneven, and most in the log that holds two minutes twice.
      check(gpu.path("power_mean_watts"), row[6], 1, name.contains("backwards") ? 20 : 1.5);
    }
  }

  private static void check(JsonNode actual, String expected, double unit, double tolerance) {
    if (expected.equals("-")) {
      assertThat(actual.isNull()).isTrue();
    } else {
      assertThat(actual.doubleValue())
          .isCloseTo(Double.parseDouble(expected) * unit, within(tolerance));
    }
  }

  @Test
  void rowsWithoutTimesGiveTheirPlainMean() {
    assertThat(
            report("repeated-header-no-timestamp", "--interval", "1s")
                .json()
                .path("utilization_pct")
                .asDouble())
        .isEqualTo(94.8);
  }

  @Test
  void namesTheTornLine() {
    assertThat(report("h100x4-torn-line-time-backwards").err()).contains("skipped line 8950");
  }

  @ParameterizedTest
  @CsvSource({
    "epoch-noheader-2s, --columns",
    "noheader-units-5s-2h40, --columns",
    "x4-noheader-nounits-noindex, --columns",
    "repeated-header-no-timestamp, --interval"
  })
  void refusesWhatItCouldOnlyGuessAt(String name, String words) {
    report(name).isRefusal(1, words);
  }

  /**
   * Each was compared with its plot. The logs with no header get the one that their source gives.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      h100x4-units-1s-20min           | idle_start idle_tail |
      h100x8-units-1s-28min           | idle_start      |
      h100x4-torn-line-time-backwards | idle_start      |
      memory-only-1s-19min            | poorly_measured |
      unknown-error-no-utilization    | poorly_measured |
      rtx3090-nounits-three-power-columns |             |
      epoch-noheader-2s               |                 | timestamp,index,power.draw,temperature.gpu,clock,utilization.gpu
      x4-noheader-nounits-noindex     | never_used      | timestamp,utilization.gpu,memory.used
      """)
  void findsWhatThePlotShows(String name, String kinds, String header) {
    String log = Shell.read(Needs.recordings().resolve("nvidia-smi-csv/" + name + ".csv"));
    Shell.write(folder.resolve("log.csv"), (header == null ? "" : header + "\n") + log);

    assertThat(
            String.join(
                " ",
                shell
                    .gpuacct("report", "log.csv", "--format", "json")
                    .json()
                    .findValuesAsString("kind")))
        .isEqualTo(requireNonNullElse(kinds, ""));
  }
}
