package org.gpuacct.cli.log;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.report.GpuReport;
import org.gpuacct.core.report.JobReport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SmiLogTest {
  private static final String CLEAN =
      """
      timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W]
      2026/03/01 08:00:00.000, 0, 100 %, 9000 MiB, 70.50 W
      2026/03/01 08:00:01.000, 0, 20 %, 2000 MiB, 100.50 W
      2026/03/01 08:00:04.000, 0, 60 %, 1000 MiB, 200.50 W
      """;

  @TempDir Path folder;
  private final List<String> warnings = new ArrayList<>();

  private JobReport read(String text) throws IOException {
    return read(text.getBytes(UTF_8));
  }

  private JobReport read(byte[] bytes) throws IOException {
    return SmiLog.read(
            Files.write(folder.resolve("log.csv"), bytes), ZoneId.of("Europe/Paris"), warnings::add)
        .report();
  }

  @Test
  void eachRowStandsForTheTimeSinceTheLast() throws IOException {
    assertThat(read(CLEAN))
        .extracting(
            JobReport::utilizationPct,
            JobReport::gpuSeconds,
            JobReport::energyJoules,
            JobReport::memoryPeakBytes,
            JobReport::start)
        .containsExactly(50.0, 4.0, 702.0, 9000L << 20, Instant.parse("2026-03-01T07:00:00Z"));
  }

  static Stream<String> savedDifferently() {
    List<String> lines = CLEAN.lines().toList();
    return Stream.of(
        "\uFEFF" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(", ", ";").replace(".50", ",50"),
        CLEAN.replace(", ", "\t").replaceAll(" (%|MiB|W)", ""),
        CLEAN.replaceAll("(?m)(^|(?<=, ))([^,\n]+)", "\"$2\"").replace("9000", "9,000"),
        "My run\n\n" + CLEAN.replace("timestamp", "Timestamp").replace("\n", ",\n,,,,\n"),
        CLEAN.replace("2026/03/01 08", "2026-03-01T07").replace(".000,", "Z,"),
        CLEAN.replace("2026/03/01 08:00:0", "177234840"),
        String.join(
            "\n",
            lines.get(0),
            lines.get(3),
            lines.get(0),
            lines.get(1),
            lines.get(2),
            lines.get(2)));
  }

  @ParameterizedTest
  @MethodSource("savedDifferently")
  void theSameLogSavedDifferentlyGivesTheSameReport(String text) throws IOException {
    assertThat(read(text)).isEqualTo(read(CLEAN));
    assertThat(read(text.getBytes(UTF_16LE))).isEqualTo(read(CLEAN));
    assertThat(warnings).isEmpty();
  }

  @Test
  void gapsAndMissingOrImpossibleValuesAreUnmeasured() throws IOException {
    JobReport job =
        read(
            """
        timestamp, utilization.gpu [%]
        2026/03/01 08:00:00.000, 50 %
        2026/03/01 08:00:01.000, 50 %
        2026/03/01 08:00:02.000, 4294967295 %
        2026/03/01 08:00:03.000, [N/A]
        2026/03/01 08:01:40.000, 50 %
        """);

    assertThat(job)
        .extracting(
            JobReport::utilizationPct,
            JobReport::measuredPct,
            JobReport::droppedReadings,
            JobReport::memoryPeakBytes)
        .containsExactly(50.0, 2.0, 1L, null);
  }

  @Test
  void theNightThatSummerTimeEndsKeepsItsLength() throws IOException {
    String rows =
        Stream.of("30", "40", "50", "00", "10")
            .map(minute -> "2026/10/25 02:" + minute + ":00.000, 50 %\n")
            .collect(Collectors.joining());

    assertThat(read("timestamp, utilization.gpu [%]\n" + rows))
        .extracting(JobReport::start, JobReport::gpuSeconds)
        .containsExactly(Instant.parse("2026-10-25T00:30:00Z"), 2400.0);
  }

  @Test
  void aRoundThatLacksARowDoesNotShiftTheGpus() throws IOException {
    StringBuilder log = new StringBuilder("timestamp, utilization.gpu [%]\n");
    for (int second = 10; second < 30; second++) {
      log.append(second == 15 ? "" : "2026/03/01 08:00:" + second + ".000, 90 %\n")
          .append("2026/03/01 08:00:" + second + ".003, 10 %\n");
    }

    assertThat(read(log.toString()).gpus())
        .extracting(GpuReport::utilizationPct)
        .containsExactly(90.0, 10.0);
    assertThat(warnings).anyMatch(warning -> warning.contains("skipped line 12"));
  }

  @Test
  void skippedLinesAreCountedAndTheFirstIsShown() throws IOException {
    read(CLEAN + "2026/03/01 08:00:05.000, 0, 6\nNVML: Unknown Error\n");

    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("skipped 2 lines, first line 5", "3 cells, not 5");
  }

  @Test
  void refusesWhatIsNoLog() {
    assertThatThrownBy(() -> read("")).hasMessageContaining("is empty");
    assertThatThrownBy(() -> read(CLEAN.replace("2026/03/01", "01/03/2026")))
        .hasMessageContaining("its time is not written like");
    assertThatThrownBy(() -> read(CLEAN.substring(0, CLEAN.indexOf("2026/03/01 08:00:01"))))
        .hasMessageContaining("one moment only");
  }

  @Test
  void damageGivesAReportOrOneSentence() throws IOException {
    int reports = 0;
    for (int seed = 0; seed < 1000; seed++) {
      Random random = new Random(seed);
      byte[] bytes =
          (seed % 2 == 0 ? CLEAN : CLEAN.replace(", index", "").replace(", 0,", ","))
              .getBytes(UTF_8);
      random
          .ints(3, 0, bytes.length)
          .forEach(at -> bytes[at] = (byte) "0,\n\".-9e[ ".charAt(random.nextInt(10)));
      try {
        assertThat(read(bytes).measuredPct()).as("seed %d", seed).isBetween(0.0, 100.0);
        reports++;
      } catch (Failure refusal) {
        assertThat(refusal).hasMessageContaining("log.csv");
      }
    }
    assertThat(reports).isGreaterThan(300);
  }

  @Test
  void aGpuThatDropsOutOfTheLogIsHeldAndUnmeasured() throws IOException {
    StringBuilder log = new StringBuilder("timestamp, index, utilization.gpu [%]\n");
    for (int second = 0; second <= 50; second++) {
      for (int gpu = 0; gpu < (second <= 2 ? 2 : 1); gpu++) {
        log.append("2026/03/01 08:00:%02d.000, %d, 10 %%\n".formatted(second, gpu));
      }
    }

    assertThat(read(log.toString()))
        .extracting(JobReport::gpuSeconds, JobReport::measuredPct)
        .containsExactly(100.0, 52.0);
  }
}
