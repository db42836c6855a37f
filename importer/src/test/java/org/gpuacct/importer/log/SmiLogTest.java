package org.gpuacct.importer.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.Lines;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.samples.SampleRows;
import org.gpuacct.reports.samples.SampledJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SmiLogTest extends LogReading {
  private static final String CLEAN =
      """
      timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W]
      2026/03/01 08:00:00.000, 0, 100 %, 9000 MiB, 70.50 W
      2026/03/01 08:00:01.000, 0, 20 %, 2000 MiB, 100.50 W
      2026/03/01 08:00:04.000, 0, 60 %, 1000 MiB, 200.50 W
      """;

  private static byte[] gzipped(String text) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(text.getBytes(UTF_8));
    }
    return packed.toByteArray();
  }

  @Test
  void aRestartThatGainsOrLosesTheUuidKeepsItsGpu() throws IOException {
    String withUuid =
        """
        timestamp, index, uuid, utilization.gpu [%]
        2026/03/01 08:00:05.000, 0, GPU-a, 100 %
        2026/03/01 08:00:06.000, 0, GPU-a, 100 %
        """;

    for (String log : List.of(CLEAN + withUuid, withUuid + CLEAN)) {
      assertThat(read(log))
          .extracting(JobReport::gpuCount, JobReport::gpuSeconds)
          .containsExactly(1, 6.0);
    }
  }

  @Test
  void twoHostsInOneFileAreNotReadAsOneInSilence() throws IOException {
    String host =
        IntStream.range(10, 30)
            .mapToObj(second -> "2026/03/01 08:00:" + second + ".000, 0, 50 %\n")
            .collect(Collectors.joining("", "timestamp, index, utilization.gpu [%]\n", ""));
    read(host.replace("08:00", "08:01") + host);
    assertThat(warnings).isEmpty();

    assertThat(read(host + host)).isEqualTo(read(host));
    for (String other : List.of(host, host.substring(host.indexOf('\n') + 1))) {
      assertThatThrownBy(() -> read(host + other.replace(".000", ".300")))
          .hasMessageContainingAll("same times again from line 2", "several hosts");
    }
    assertThatThrownBy(() -> read(CLEAN.replaceAll("(?m)^(?=.)", "n1: ")))
        .hasMessageContaining("dshbak");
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
        CLEAN.replace("2026/03/01 08:00:0", "177234840").replace(".000", "000"),
        CLEAN.replace("2026/03/01", "01.03.2026"),
        CLEAN.replace("2026/03/01 08", "1-Mar-26 8").replace(".000", " AM"),
        CLEAN.replace("2026/03/01 08", "Sun Mar  1 09").replace(".000", " EET 2026"),
        CLEAN.replace("2026/03/01 08:00:", "20260301_0800").replace(".000", ""),
        CLEAN.replace("timestamp", "date, time").replace("01 08", "01, 08"),
        CLEAN
            .replace("2026/03/01 08:00:00.000", "46082.33333333")
            .replace("2026/03/01 08:00:01.000", "46082.33334491")
            .replace("2026/03/01 08:00:04.000", "46082.33337963"),
        CLEAN.replaceAll("(?m)^.+$", "\"$0\""),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace("\n2026/03/01 08:00:04", "\n\0\0\0" + "2026/03/01 08:00:04"),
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
    assertThat(read(("\uFEFF" + text.replace("\uFEFF", "")).getBytes(UTF_16LE)))
        .isEqualTo(read(CLEAN));
    assertThat(read(gzipped(text))).isEqualTo(read(CLEAN));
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

  /** The rows are a minute apart. The clocks went back at 01:00, and forward at 01:00 too. */
  @ParameterizedTest
  @CsvSource({
    "2026-10-24T23:00:00Z, 240",
    "2026-10-25T00:30:00Z, 40",
    "2026-10-25T01:30:00Z, 60",
    "2026-10-24T23:30:00Z, 110",
    "2026-03-29T00:30:00Z, 60"
  })
  void aChangeOfTheClocksNeitherLosesNorDoublesAnHour(Instant start, int minutes)
      throws IOException {
    List<String> rows =
        IntStream.rangeClosed(0, minutes)
            .mapToObj(
                i ->
                    start.plusSeconds(60L * i).atZone(ZoneId.of("Europe/Paris")).toLocalDateTime()
                        + ":00, 50 %\n")
            .toList();

    for (List<String> inOrder : List.of(rows, rows.reversed())) {
      assertThat(read("timestamp, utilization.gpu [%]\n" + String.join("", inOrder)))
          .extracting(JobReport::start, JobReport::gpuSeconds, JobReport::measuredPct)
          .containsExactly(start, 60.0 * minutes, 100.0);
    }
    assertThat(warnings).isEmpty();
  }

  @Test
  void aLogFromAnotherZoneIsNotMisreadAtAChangeOfTheClocks() throws IOException {
    String header = "timestamp, utilization.gpu [%]\n";
    assertThatThrownBy(() -> read(header + "2026/03/29 01:59:59, 1\n2026/03/29 02:00:00, 1\n"))
        .hasMessageContainingAll("skipped in Europe/Paris", "--zone");

    read(
        header
            + "2026/10/25 01:40:00, 1\n2026/10/25 02:00:00, 1\n2026/10/25 02:25:00, 1\n2026/10/25 02:45:00, 1\n2026/10/25 02:55:00, 1\n2026/10/25 03:00:00, 1\n");
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("jumps by an hour at 2026/10/25 03:00:00");
  }

  @Test
  void dayOrMonthFirstIsSettledByAnyDateInTheFileOrByTheUser() throws IOException {
    String log = CLEAN.replace("2026/03/01", "01/03/2026");
    assertThatThrownBy(() -> read(log))
        .hasMessageContainingAll("01/03/2026", "--day-first or --month-first");
    assertThat(read(log + "\n".repeat(300_000) + "13/03/2026 08:00:00, 0, 0, 0, 0\n").start())
        .isEqualTo("2026-03-01T07:00:00Z");
    assertThat(read(log + "01/13/2026 08:00:00, 0, 0, 0, 0\n").start())
        .isEqualTo("2026-01-03T07:00:00Z");

    hints = new FileHints(null, true, List.of());
    assertThat(read(log)).isEqualTo(read(CLEAN));
  }

  @Test
  void aLogWithNoHeaderOrNoTimesNamesTheFlagThatSettlesIt() throws IOException {
    JobReport clean = read(CLEAN);
    String rows = CLEAN.substring(CLEAN.indexOf('\n') + 1);
    String untimed = "utilization.gpu [%]\n10 %\n90 %\n".repeat(3);
    assertThatThrownBy(() -> read(rows))
        .hasMessageContainingAll(
            "no header", "--columns timestamp,-,utilization.gpu,memory.used,power.draw");
    assertThatThrownBy(() -> read(untimed))
        .hasMessageContainingAll("no column of times", "--interval");
    assertThatThrownBy(() -> read(CLEAN.replace("2026/03/01 08:", "")))
        .hasMessageContainingAll("spreadsheet", "--interval");
    assertThatThrownBy(() -> read(CLEAN.replaceAll("100 %", "1").replaceAll("(\\d)0 %", "0.$1")))
        .hasMessageContaining("[ratio]");

    hints =
        new FileHints(
            null,
            null,
            List.of("timestamp", "index", "utilization.gpu", "memory.used", "power.draw"));
    assertThat(read(rows)).isEqualTo(clean);
    assertThat(read("Zeit, Karte, Last, Speicher, Leistung\n" + rows)).isEqualTo(clean);
    assertThat(warnings).isEmpty();
    hints = FileHints.NONE;
    intervalMs = 2_000L;
    assertThat(read(untimed).gpus())
        .extracting(GpuReport::utilizationPct, GpuReport::gpuSeconds)
        .containsExactly(tuple(10.0, 6.0), tuple(90.0, 6.0));
    gpuCount = 1;
    assertThat(read(untimed).gpus()).extracting(GpuReport::utilizationPct).containsExactly(50.0);
  }

  @Test
  void aHomeMadeHeaderIsReadAloud() throws IOException {
    JobReport job =
        read(
            "time_ms;gpu;GPU %;cpu_util;Mem Used (GB);mem%;powerW\n0;0;1;99;1,5;7;1\n2000;0;30;99;1,0;7;1\n");

    assertThat(job)
        .extracting(JobReport::utilizationPct, JobReport::memoryPeakBytes, JobReport::gpuSeconds)
        .containsExactly(30.0, 3L << 29, 2.0);
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("gpu as index, GPU % as utilization.gpu")
        .doesNotContain("cpu_util", "mem%");
  }

  @Test
  void aColumnThatIsLeftOutForItsUnitIsNamed() throws IOException {
    assertThat(read(CLEAN.replace("[MiB]", "[Mi B]"))).isEqualTo(read(CLEAN));
    assertThat(read(CLEAN.replace("[MiB]", "[pages]")).memoryPeakBytes()).isNull();
    assertThat(warnings).singleElement().asString().contains("left out memory.used [pages]");
  }

  @Test
  void aSlowerPaceIsNoGap() throws IOException {
    LongFunction<String> row = s -> (1_772_000_000 + s) + ",0," + (s <= 600 ? 100 : 0) + "\n";
    String header = "timestamp,index,utilization.gpu\n";
    String fast = LongStream.rangeClosed(0, 600).mapToObj(row).collect(Collectors.joining());
    String slow =
        LongStream.rangeClosed(11, 100)
            .mapToObj(m -> row.apply(60 * m))
            .collect(Collectors.joining());

    assertThat(read(header + fast + slow))
        .extracting(JobReport::measuredPct, JobReport::utilizationPct)
        .containsExactly(100.0, 10.0);
    assertThat(warnings).isEmpty();
  }

  @Test
  void aRestartedLogMayHaveOtherFields() throws IOException {
    assertThat(
            read(
                CLEAN
                    + "index, timestamp, utilization.gpu [%]\n0, 2026/03/01 08:00:08.000, [Not Supported]\n0, 2026/03/01 08:00:12.000, 100 %\n"))
        .extracting(JobReport::utilizationPct, JobReport::measuredPct, JobReport::energyJoules)
        .containsExactly(75.0, 66.667, 702.0);
  }

  @Test
  void aLogThatIsCutOffAnywhereSaysSoOrIsRight() throws IOException {
    String last = "2026/03/01 08:00:05.000, 0, 100 %, 1000 MiB, 300.50 W";
    for (int length = 1; length < last.length(); length++) {
      warnings.clear();
      assertThat(read(CLEAN + last.substring(0, length)))
          .as("at %d", length)
          .isEqualTo(read(CLEAN));
      assertThat(warnings).singleElement().asString().contains("skipped line 5");
    }
    byte[] packed = gzipped(CLEAN);
    assertThat(read(Arrays.copyOf(packed, packed.length - 6))).isEqualTo(read(CLEAN));
    assertThat(warnings.getLast()).contains("ends early");
  }

  @Test
  void rowsWithOneTimeAndNoIndexCannotBeSorted() {
    List<String> rows =
        IntStream.range(20, 120)
            .mapToObj(
                i ->
                    "2026/03/01 08:00:"
                        + i / 2
                        + ".000, "
                        + (i % 2 == 0 ? 60 - i / 2 : i / 2)
                        + " %\n")
            .sorted(Comparator.comparing(row -> row.substring(24)))
            .toList();

    assertThatThrownBy(() -> read("timestamp, utilization.gpu [%]\n" + String.join("", rows)))
        .hasMessageContaining("has been sorted");
  }

  /** So many rows are merged, and wait in several runs. */
  @Test
  void aLongLogInAnyOrderGivesTheSumOfItsRows() throws IOException {
    Random random = new Random(1);
    List<String> rows = new ArrayList<>();
    long busy = 0;
    for (int i = 0; i < 220_000; i++) {
      int pct = random.nextInt(101);
      busy += i < 2 ? 0 : pct;
      rows.add(
          Instant.ofEpochSecond(1_772_348_400 + i / 2)
              + ","
              + i % 2
              + ","
              + pct
              + ","
              + (i == 1234 ? 9000 : 1)
              + ",100\n");
    }
    String header = CLEAN.substring(0, CLEAN.indexOf('\n') + 1);
    JobReport job = read(header + String.join("", rows));
    Collections.shuffle(rows, random);

    assertThat(job.utilizationPct()).isCloseTo(busy / 219_998.0, within(0.001));
    assertThat(job)
        .extracting(JobReport::gpuSeconds, JobReport::energyJoules, JobReport::memoryPeakBytes)
        .containsExactly(219_998.0, 21_999_800.0, 9000L << 20);
    assertThat(read(header + String.join("", rows))).isEqualTo(job);
  }

  /**
   * It runs from 01:30 in the first hour to 03:10, but for a pause. The minutes count from 02:00.
   */
  @ParameterizedTest
  @CsvSource({"50, 70", "20, 70", "10, 90", "-10, 80", "10, 30", "70, 90", "55, 125"})
  void aRestartInTheHourThatComesTwiceLiesInItsOwnHour(int stop, int restart) throws IOException {
    Instant two = Instant.parse("2026-10-25T00:00:00Z");
    Function<ZoneId, String> log =
        zone ->
            LongStream.rangeClosed(-180, 6 * 130)
                .filter(i -> i <= 6L * stop || i >= 6L * restart)
                .mapToObj(
                    i ->
                        (i == -180 || i == 6L * restart
                                ? "timestamp, index, utilization.gpu [%], power.draw [W]\n"
                                : "")
                            + two.plusSeconds(10 * i)
                                .atZone(zone)
                                .format(DateTimeFormatter.ofPattern("yyyy/MM/dd HH:mm:ss"))
                            + ", 0, "
                            + (i < 6L * restart ? 0 : 100)
                            + " %, 9 W\n")
                .collect(Collectors.joining());
    String inParis = log.apply(ZoneId.of("Europe/Paris"));
    JobReport job = read(inParis);
    assertThat(warnings).isEmpty();
    hints = new FileHints(ZoneOffset.UTC, null, List.of());

    assertThat(job).isEqualTo(read(log.apply(ZoneOffset.UTC)));
    if (restart >= 60 && stop < 60 && restart - 60 < stop) {
      assertThatThrownBy(() -> read(inParis))
          .hasMessageContainingAll("summer time", "--zone Europe/Paris");
    }
  }

  @Test
  void aBadCellCostsOnlyItselfAndAQuotedOneMayHaveALineBreak() throws IOException {
    JobReport job = read(CLEAN.replace(" 100.50 W", "\"100.5\n0\""));

    assertThat(job)
        .extracting(JobReport::utilizationPct, JobReport::measuredPct, JobReport::energyJoules)
        .containsExactly(50.0, 100.0, 601.5);
    assertThat(warnings).singleElement().asString().contains("a cell in line 3", "power.draw");
    assertThat(read(CLEAN.replace("[W]", "[W],note").replace(" W\n", " W,\"two\r\nlines, 1\"\n")))
        .isEqualTo(read(CLEAN));
    assertThatThrownBy(() -> read(CLEAN.replace(" 70.50 W", "\"70.50 W")))
        .hasMessageContainingAll("quote", "line 2");
  }

  @Test
  void whatCannotBeDecodedIsRefusedByItsLine() {
    assertThatThrownBy(() -> read((CLEAN + "°\n").getBytes(ISO_8859_1)))
        .hasMessageContainingAll("not UTF-8 text in line 5", "iconv");
    assertThatThrownBy(() -> read((CLEAN + "\n".repeat(600_000) + "°\n").getBytes(ISO_8859_1)))
        .hasMessageContaining("in line 600005");
    assertThatThrownBy(() -> read(CLEAN.getBytes(UTF_16LE)))
        .hasMessageContaining("byte-order mark");
  }

  @Test
  void bundledRowsKeepTheirGapsAndPeaksAndAreRefusedWhereTheyOverlap() throws IOException {
    StringBuilder rows = new StringBuilder();
    for (int s = 0; s <= 1_300_000; s += s == 1_200_000 ? 21 : 1) {
      String pct = s > 1_250_000 && s <= 1_250_007 ? "[N/A]" : s % 2 == 0 ? "100" : "0";
      rows.append(1_772_000_000 + s)
          .append(",0,")
          .append(pct)
          .append(s == 1_222_222 ? ",9\n" : ",1\n");
    }
    String header = "timestamp,index,utilization.gpu,memory.used\n";
    JobReport job = read(header + rows);

    assertThat(job.gpuSeconds()).isEqualTo(1_300_000);
    assertThat(job.busyGpuSeconds() + job.idleGpuSeconds())
        .isCloseTo(1_300_000 - 20 - 7, within(0.01));
    assertThat(job.utilizationPct()).isCloseTo(50, within(0.1));
    assertThat(job.memoryPeakBytes()).isEqualTo(9L << 20);
    assertThatThrownBy(() -> read(header + rows + rows))
        .hasMessageContaining("sort its rows by time");
  }

  @Test
  void savedSamplesGiveTheJobsFiguresBack() throws IOException {
    for (int seed = 0; seed < 50; seed++) {
      Random random = new Random(seed);
      long startMs = 1_772_348_400_000L + random.nextInt(1000);
      List<List<Sample>> samples =
          Stream.generate(
                  () ->
                      IntStream.range(0, 30)
                          .filter(_ -> random.nextInt(4) > 0)
                          .mapToObj(
                              i ->
                                  Sample.over(startMs + 10_000L * i, startMs + 10_000L * (i + 1))
                                      .set(Metric.UTILIZATION_PERMILLE, random.nextLong(-100, 1001))
                                      .set(Metric.UNMEASURED_MS, random.nextLong(-9_000, 3_000))
                                      .set(
                                          Metric.ENERGY_MILLIJOULES,
                                          random.nextLong(-100_000, 7_000_000))
                                      .set(Metric.MEMORY_USED_BYTES, random.nextLong(80L << 30))
                                      .set(Metric.THROTTLED, random.nextBoolean() ? 1L : null)
                                      .build())
                          .toList())
              .limit(2)
              .toList();
      List<HeldGpu> held =
          IntStream.range(0, 2)
              .mapToObj(
                  i ->
                      new HeldGpu(
                          "n",
                          i,
                          "GPU-" + i,
                          "A, \"B\"",
                          new HeldGpu.Part(i == 0 ? null : 3, i == 0 ? 1 : 0.25, false, null),
                          300_000,
                          Usage.of(samples.get(i)),
                          null))
              .toList();
      JobReport job =
          JobReport.of(
              JobHeading.standalone(
                  "7_1", "log.csv", "al", JobState.ENDED, startMs, startMs + 300_000),
              held,
              2);
      StringWriter saved = new StringWriter();
      SampleRows.write(
          Stream.of(new SampledJob(job, samples::get)), Long.MIN_VALUE, Long.MAX_VALUE, saved);

      JobReport back = read(saved.toString());
      assertThat(back)
          .as("seed %d", seed)
          .usingRecursiveComparison()
          .ignoringFields("gpus", "elapsedSeconds", "end")
          .isEqualTo(job);
      assertThat(back.gpus()).as("seed %d", seed).containsAll(job.gpus());
    }
    assertThat(warnings).isEmpty();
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
    assertThatThrownBy(() -> read("PK\3\4")).hasMessageContaining("workbook");
    assertThatThrownBy(() -> read(CLEAN + "x".repeat(Lines.MAX_LENGTH + 1)))
        .hasMessageContaining("characters in line 5");
    assertThatThrownBy(() -> read(CLEAN.substring(0, CLEAN.indexOf("2026/03/01 08:00:01"))))
        .hasMessageContaining("one moment only");
  }

  @Test
  void damageGivesAReportOrOneSentence() throws IOException {
    int reports = 0;
    List<String> forms = savedDifferently().toList();
    for (int seed = 0; seed < 1000; seed++) {
      Random random = new Random(seed);
      byte[] bytes =
          (seed % 2 == 0
                  ? forms.get(seed / 2 % forms.size())
                  : CLEAN.replace(", index", "").replace(", 0,", ","))
              .getBytes(UTF_8);
      random
          .ints(3, 0, bytes.length)
          .forEach(at -> bytes[at] = (byte) "0,\n\".-9e[ ".charAt(random.nextInt(10)));
      try {
        assertThat(read(bytes).measuredPct()).as("seed %d", seed).isBetween(0.0, 100.0);
        reports++;
      } catch (Failure refusal) {
        assertThat(refusal).hasMessageContaining("log.csv");
      } catch (RuntimeException crash) {
        throw new AssertionError("seed " + seed, crash);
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
