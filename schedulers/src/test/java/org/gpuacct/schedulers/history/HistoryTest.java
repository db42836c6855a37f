package org.gpuacct.schedulers.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Queued;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.ImportBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files are what the test clusters wrote. */
class HistoryTest extends HistoryReading {
  private static final long T = 1_798_177_252_000L;
  private static final String HEADER = "JobID|User|State|Start|End|AllocTRES";
  private static final String FILES =
      """
      slurm,      sacct.txt
      slurm,      sacct.json
      pbs,        pbs.log
      gridengine, gridengine.txt
      htcondor,   schedd-history.txt
      htcondor,   events.txt
      """;

  /** As a spreadsheet saves what it has split at the commas, in rows of one width. */
  private static String asOneColumn(String name, String text) {
    return name.startsWith("sacct")
        ? text
        : text.lines()
            .map(
                line ->
                    Stream.of(line.split(",", -1))
                        .map(
                            cell ->
                                cell.contains("\"") ? '"' + cell.replace("\"", "\"\"") + '"' : cell)
                        .collect(Collectors.joining(",", "", ",,\n")))
            .collect(Collectors.joining());
  }

  private static byte[] gzipped(byte[] bytes) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }

  /** Parsed, none of its lines would be a job. */
  @Test
  void aFileWithTooManyJobsIsRefusedBeforeItIsParsed() {
    assertThatThrownBy(() -> read("pbs", "x;E;1;ngpus=1\n".repeat(2_000_001)))
        .hasMessageContaining("limit of 2000000 GPU jobs; split it");
  }

  @Test
  void sacctsTextHasEachRunWithItsOwnName() throws IOException {
    HistoryFile file = read("slurm", text("sacct.txt"));

    assertThat(lines(file))
        .containsExactly(
            "1 requeued 2 24 null",
            "2 cancelled 1 32 null",
            "3 cancelled 4 32 null",
            "4_1 completed 1 14 null",
            "4_2 completed 1 14 null",
            "4_3 completed 1 14 null",
            "7+0 completed 1 12 null",
            "7+1 completed 2 12 null",
            "11 cancelled 1 17 null",
            "12 completed 8 1 null");
    assertThat(file.jobs().get(1).facts().name()).isEqualTo("a|b c=D");
    assertThat(file.jobs().get(3).facts().attempt())
        .isEqualTo(
            new Attempt(
                new AttemptKey("test", "5", null, T - 1000),
                "4_1",
                "4",
                "carol",
                "chem",
                "gpu",
                1,
                1));
    assertThat(file.skipped().inWords())
        .hasValueSatisfying(
            skipped -> assertThat(skipped).contains("line 12", "rest of a job's name"));
    assertThat(read("slurm", text("sacct.json")).jobs())
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields(
            "facts.suspension", "facts.queued", "zone")
        .containsExactly(file.jobs().get(2));
    assertThat(read("slurm", text("sacct.json")).jobs().getFirst().facts().queued())
        .isEqualTo(new Queued(1_798_177_251_000L, false));
  }

  @Test
  void sacctsTextOutlastsASpreadsheet() throws IOException {
    String clean =
        "JobID|User|Start|End|AllocTRES|JobName\n7|al|2026-03-14T08:00:00|2026-03-14T21:00:00|cpu=1,gres/gpu=2|a, b\n";
    for (String saved :
        List.of(
            "My jobs,,\n\njobid,USER,Start,End,AllocTRES,JobName\n,,,,,\n7,al,3/14/2026 8:00:00 AM,3/14/2026 9:00:00 PM,\"cpu=1,gres/gpu=2\",\"a, b\"",
            "\"JobID\";\"User\";\"Start\";\"End\";\"AllocTRES\";\"JobName\";\n7;al;14.03.2026 08:00;14.03.2026 21:00;cpu=1,gres/gpu=2;a, b;\n",
            clean.replace('|', '\t'),
            clean.replace("\n", "|\n"),
            clean.replace("|", "|#"))) {
      HistoryFile file = read("slurm", saved);
      assertThat(file.jobs()).as(saved).hasSize(1).isEqualTo(read("slurm", clean).jobs());
      assertThat(file.skipped().inWords()).as(saved).isEmpty();
    }
  }

  /** C28 and C29. */
  @Test
  void theRowsOfAResizedJobAreOneJobInAnyOrderAndWithoutSubmitTimes() throws IOException {
    List<String> rows =
        Arrays.asList(
            "7|alice|RESIZING|1772352000|1772355600|gres/gpu=8",
            "7|alice|RESIZING|1772355600|1772359200|gres/gpu=4",
            "7|alice|COMPLETED|1772359200|1772366400|gres/gpu=2",
            "8|alice|RESIZING|1772352000|1772355600|gres/gpu=8");
    for (int seed = 0; seed < 10; seed++) {
      Collections.shuffle(rows, new Random(seed));

      HistoryFile file = read("slurm", HEADER + "\n" + String.join("\n", rows) + "\n");

      assertThat(file.jobs())
          .extracting(
              job -> job.facts().state(),
              job -> job.facts().attempt().gpuCount(),
              job -> job.facts().meanGpuCount(),
              job -> job.recorded().endMs() - job.recorded().startMs())
          .containsExactly(tuple(JobState.COMPLETED, 8, 4.0, 4 * 3_600_000L));
      assertThat(file.count(HistoryFile.LeftOut.NOT_ENDED)).isOne();
    }
  }

  @Test
  void sacctsGpusAreCountedOnceAndOddRowsCostNoOthers() throws IOException {
    HistoryFile file =
        read(
            "slurm",
            """
        JobID|User|State|Start|End|AllocTRES|Timelimit
        1|a|COMPLETED|1798177252|1798177262|gres/gpu:a100=2|UNLIMITED
        2|a|TIMEOUT|1798177252|1798177262|gres/gpu=2,gres/gpu:a100=2,gres/gpumem=0|Partition_Limit
        3|a|CANCELLED by 7|None|1798177262||1:00:00
        4_[1-9%2]|a|PENDING|Unknown|Unknown||1:00:00
        5|a|RUNNING|1798177252|Unknown|gres/gpu=1|1:00:00
        6|a|REQUEUED|1798177262|1798177262|gres/gpu=1|1:00:00
        """);

    assertThat(lines(file)).containsExactly("1 completed 2 10 null", "2 timeout 2 10 null");
    assertThat(Stream.of(HistoryFile.LeftOut.values()).map(file::count))
        .containsExactly(0L, 3L, 1L, 0L, 0L, 0L, 0L);
    assertThat(file.skipped().inWords()).isEmpty();
  }

  /** C26. */
  @Test
  void aJobInTheNightThatSummerTimeEndsKeepsItsLength() throws IOException {
    HistoryFile file =
        read(
            "slurm",
            HEADER
                + """
        |Elapsed
        1|a|COMPLETED|2026-10-25T02:30:00|2026-10-25T02:10:00|gres/gpu=1|
        2|a|COMPLETED|2026-10-25T02:40:00|2026-10-25T02:50:00|gres/gpu=1|01:10:00
        """);

    assertThat(lines(file)).containsExactly("1 completed 1 2400 null", "2 completed 1 4200 null");
    assertThat(Instant.ofEpochMilli(file.jobs().getFirst().facts().startMs()))
        .isEqualTo("2026-10-25T00:30:00Z");
  }

  @Test
  void slurmsCommentsGiveAMeanAndItsOwnPeakDoesNot() throws IOException {
    String jobstats =
        Base64.getEncoder()
            .encodeToString(
                gzipped(
                    "{\"gpus\": 4, \"nodes\": {\"n\": {\"gpu_utilization\": {\"0\": 90, \"1\": 50}, \"gpu_used_memory\": {\"0\": 1048576, \"1\": 3145728}}}}"
                        .getBytes(UTF_8)));
    HistoryFile file =
        read(
            "slurm",
            HEADER
                + """
        |AdminComment|TRESUsageInMax
        1|a|COMPLETED|1798177200|1798177300|gres/gpu=2|gpu_pct=12.5 gpu_measured_pct=80 gpu_memory_peak_mib=5 gpu_energy_joules=900|
        2|a|COMPLETED|1798177200|1798177300|gres/gpu=4|JS1:%s|
        3|a|COMPLETED|1798177200|1798177300|gres/gpu=1|JS1:Short|
        3.0||COMPLETED|1798177200|1798177300|gres/gpu=1||gres/gpumem=2G,gres/gpuutil=100
        """
                    .formatted(jobstats));

    assertThat(file.jobs().stream().map(job -> Usage.of(job.recorded())))
        .extracting(
            Usage::utilizationPct, Usage::measuredMs, Usage::memoryPeakBytes, Usage::energyJoules)
        .containsExactly(
            tuple(12.5, 80_000L, 5L << 20, 900.0),
            tuple(70.0, 50_000L, 3L << 20, null),
            tuple(null, 0L, 2L << 30, null));
    assertThat(file.notes()).singleElement().asString().contains("gpuutil");
  }

  @Test
  void aTableWithoutItsHeaderNeedsItsColumns() throws IOException {
    String row = "1|a|FAILED|1798177200|1798177300|gres/gpu=2\n";
    assertThatThrownBy(() -> read("slurm", row)).hasMessageContainingAll("no header", "--columns");
    assertThatThrownBy(() -> read("slurm", "JobID|User|State\n1|a|FAILED\n"))
        .hasMessageContaining("lacks the fields Start, End, AllocTRES");
    assertThatThrownBy(() -> read("slurm", "JobID  State\n------------ -----\n"))
        .hasMessageContaining("fixed width");

    hints = new FileHints(null, null, List.of(HEADER.split("\\|", -1)));
    assertThat(lines(read("slurm", row))).containsExactly("1 failed 2 100 null");
  }

  @Test
  void pbsHasEachRunWithItsHostsAndItsMean() throws IOException {
    HistoryFile file = read("pbs", text("pbs.log"));

    assertThat(lines(file))
        .containsExactly(
            "0.head completed 3 42 72.0",
            "1.head completed 1 1 90.0",
            "2[2].head completed 1 1 90.0",
            "2[1].head completed 1 1 90.0",
            "3.head requeued 3 10 72.0",
            "4.head cancelled 3 13 72.0",
            "3.head completed 3 14 72.0");
    assertThat(file.jobs().getFirst().places())
        .containsExactly(
            new PastJob.Place("node1", 2, List.of()), new PastJob.Place("node2", 1, List.of()));
    assertThat(file.jobs().getFirst().facts().attempt().account()).isEqualTo("physics");
    assertThat(file.jobs().getLast().facts().attempt().key().run()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      gpu_pct=-1                                                                 |      | 0      |
      gpu_pct=20 @gpu_busy_seconds=40 @gpu_measured_seconds=100 @gpu_memory_peak='{"a": "7mb", "b": "9mb"}' | 40 | 50000 | 9437184
      GPU_smUtilization_average_per_node_gpu=a:(gpu0:80%+gpu1:70%) @GPU_maxGpuMemoryUsed_per_node_gpu=a:(gpu0:1.0GB+gpu1:0.0B) | 75 | 100000 | 1073741824
      """)
  void pbsHasTheUsageThatHooksLeft(String used, Double pct, long measuredMs, Long peakBytes)
      throws IOException {
    String record =
        "12/25/2026 05:52:49;E;1.h;user=a ctime=1798177000 start=1798177200 end=1798177300 Resource_List.ngpus=2 Exit_status=0 @"
            + used
            + " run_count=1\n";

    assertThat(
            Usage.of(
                read("pbs", record.replace("@", "resources_used.")).jobs().getFirst().recorded()))
        .extracting(Usage::utilizationPct, Usage::measuredMs, Usage::memoryPeakBytes)
        .containsExactly(pct, measuredMs, peakBytes);
  }

  @Test
  void gridEngineCountsEachJobOnceAndAsksHowSlotsCount() throws IOException {
    assertThat(lines(read("gridengine", text("gridengine.txt"))))
        .containsExactly(
            "3.1 completed 1 12 null",
            "3.2 completed 1 12 null",
            "2 completed 2 13 null",
            "4 completed 8 1 null",
            "1 cancelled 2 12 null",
            "15 failed 1 0 null");
    isPerSlot = false;
    assertThat(lines(read("gridengine", text("gridengine.txt")))).contains("2 completed 1 13 null");
    isPerSlot = null;
    assertThatThrownBy(() -> read("gridengine", text("gridengine.txt")))
        .hasMessageContainingAll("line 10", "--gpus-per slot");
  }

  @Test
  void gridEnginesJsonHasMicrosecondsAndOurCounters() throws IOException {
    assertThat(
            lines(
                read(
                    "gridengine",
                    """
        {"job_number":5,"task_number":2,"start_time":1798177200000000,"end_time":1798177300000000,"owner":"a","qname":"q","hostname":"h","slots":1,"job_name":"n",\
        "category":"-l gpu=2","failed":0,"exit_status":0,"usage":{"rusage":{"ru_nswap":42,"ru_msgsnd":200,"ru_msgrcv":9}}}
        """)))
        .containsExactly("5.2 completed 2 100 42.0");
  }

  @Test
  void htCondorsHistoriesAndItsEventLogAgree() throws IOException {
    List<PastJob> schedd = read("htcondor", text("schedd-history.txt")).jobs();
    hints = new FileHints(ZoneOffset.UTC, null, List.of());
    HistoryFile events = read("htcondor", text("events.txt"));

    assertThat(schedd).isEqualTo(read("htcondor", text("startd-history.txt")).jobs());
    assertThat(schedd.getFirst().places())
        .containsExactly(new PastJob.Place("node1", 2, List.of("GPU-abc00000", "GPU-abc00001")));
    assertThat(lines(events)).containsExactly("1.0 completed 2 3 50.0", "2.0 held 1 25 null");
    assertThat(events.jobs().getFirst())
        .usingRecursiveComparison()
        .ignoringFields("facts", "gpus", "zone")
        .isEqualTo(schedd.getFirst());
    assertThat(read("htcondor", text("schedd-history.txt").replaceAll("\\*\\*\\*.*", "")).jobs())
        .isEqualTo(schedd);
  }

  @Test
  void htCondorsFloorIsNoMeasurementAndAHeldJobHoldsNothing() throws IOException {
    assertThat(
            lines(
                read(
                    "htcondor",
                    """
        [{"ClusterId": 4, "ProcId": 0, "Owner": "a", "JobStatus": 3, "LastJobStatus": 5, "RequestGpus": 1, "JobCurrentStartDate": 1790000000,
          "EnteredCurrentStatus": 1798177300, "RemoteWallClockTime": 60.0, "GPUsAverageUsage": 0.0, "GPUsMemoryUsage": 0}]
        """)))
        .containsExactly("4.0 held 1 60 null");
  }

  @Test
  void anEventLogAsksForItsOwnerAndItsYear() throws IOException {
    String log = text("events.txt").replace("2026-12-25", "12/25");
    assertThatThrownBy(() -> read("htcondor", log)).hasMessageContaining("--year");
    year = 2026;
    assertThat(read("htcondor", log).jobs()).isEqualTo(read("htcondor", text("events.txt")).jobs());
    user = null;
    assertThatThrownBy(() -> read("htcondor", log)).hasMessageContaining("--user");
  }

  @ParameterizedTest
  @CsvSource(textBlock = FILES)
  void aFileSavedDifferentlyHasTheSameJobs(String kind, String name) throws IOException {
    String text = text(name);
    List<PastJob> clean = read(kind, text).jobs();
    for (byte[] saved :
        List.of(
            ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(UTF_8),
            text.getBytes(java.nio.charset.StandardCharsets.UTF_16),
            gzipped(text.getBytes(UTF_8)),
            text.replace("\n", "\n\n").getBytes(UTF_8),
            text.strip().getBytes(UTF_8),
            asOneColumn(name, text).getBytes(UTF_8))) {
      assertThat(read(kind, saved).jobs()).isNotEmpty().isEqualTo(clean);
    }
  }

  @ParameterizedTest
  @CsvSource(textBlock = FILES)
  void aFileOfAnotherKindIsRefused(String kind, String name) {
    Stream.of("slurm", "pbs", "gridengine", "htcondor")
        .filter(other -> !other.equals(kind))
        .forEach(
            other ->
                assertThatThrownBy(() -> read(other, text(name)))
                    .as(other)
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("past"));
  }

  @ParameterizedTest
  @CsvSource(textBlock = FILES)
  @org.junit.jupiter.api.Timeout(120)
  void damageGivesJobsOrOneSentence(String kind, String name) throws IOException {
    byte[] clean = text(name).getBytes(UTF_8);
    String marks = "0199|:;=,\n\"'[]{}()+-. e\0";
    int jobs = 0;
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      byte[] bytes =
          Arrays.copyOf(clean, seed % 4 == 0 ? 1 + random.nextInt(clean.length) : clean.length);
      random
          .ints(1 + seed % 40, 0, bytes.length)
          .forEach(at -> bytes[at] = (byte) marks.charAt(random.nextInt(marks.length())));
      try {
        for (PastJob job : read(kind, bytes).jobs()) {
          assertThat(ImportBatch.decodeJob(ImportBatch.encode(job)))
              .as("seed %d", seed)
              .isEqualTo(job);
          assertThat(job.recorded().getOrZero(Metric.UTILIZATION_PERMILLE))
              .as("seed %d", seed)
              .isBetween(0L, 1000L);
          jobs++;
        }
      } catch (Failure refusal) {
        assertThat(refusal).as("seed %d", seed).hasMessageContaining("past");
      } catch (RuntimeException crash) {
        throw new AssertionError("seed " + seed, crash);
      }
    }
    assertThat(jobs).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu=4|gpu:2|", "cpu=4||cpu=4,gres/gpu=2", "billing=4+||"})
  void aJobWhoseGpusAllocTresHidesIsNotCountedAsOneWithout(String cells) throws IOException {
    HistoryFile file =
        read(
            "slurm",
            HEADER
                + "|AllocGRES|ReqTRES\n1|a|COMPLETED|1790000000|1790000060|gres/gpu=1||\n2|a|COMPLETED|1790000000|1790000060|"
                + cells
                + "\n");

    assertThat(file.count(HistoryFile.LeftOut.GPUS_UNKNOWN)).isOne();
    assertThat(file.count(HistoryFile.LeftOut.NO_GPUS)).isZero();
    assertThat(file.notes()).singleElement().asString().contains("AllocTRES");
  }

  @Test
  void aSpreadsheetsLastCellMayHaveLinesAndItsRoundedIdIsNoStep() throws IOException {
    String job = ",a,COMPLETED,1790000000,1790000060,gres/gpu=1,";
    HistoryFile file =
        read(
            "slurm",
            HEADER.replace('|', ',')
                + ",JobName\n1"
                + job
                + "\"a\nb\"\n2"
                + job
                + "\"open\n3"
                + job
                + "c\n1.2E+07"
                + job
                + "d\n");

    assertThat(file.jobs())
        .extracting(past -> past.facts().name())
        .hasSize(3)
        .contains("a\nb", "c");
    assertThat(file.count(HistoryFile.LeftOut.PART)).isZero();
    assertThat(file.skipped().inWords().orElseThrow()).contains("spreadsheet");
  }
}
