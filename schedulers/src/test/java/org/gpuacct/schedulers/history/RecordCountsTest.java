package org.gpuacct.schedulers.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.history.HistoryFile.LeftOut;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each record is a job, left out for a reason, or skipped. */
class RecordCountsTest extends HistoryReading {
  private static final String SLURM = "JobID|User|State|Start|End|AllocTRES\n";
  private static final String PBS =
      "09/21/2026 16:13:20;%s;<N>.h;user=a ctime=1790000000 start=1790000000 %s\n";
  private static final String PBS_END = "end=1790003600 run_count=1 ";
  private static final String GRID =
      "q:n1:lab:a:t:<N>:%s:0:1790000000:%s:1790003600:0:0:3600:1.0:1.0:100:0:0:0:0:10:0:0:0:8:0:0:0:11:3:lab:dep:NONE:1:0:2.0:0.1:0.0:%s:0.0:%s:1000:0:0\n";
  private static final String QACCT =
      "=".repeat(62)
          + "\nqname        q\nhostname     n1\nowner        a\njobnumber    <N>\ntaskid       undefined\nstart_time   %s\nend_time     %s\nslots        1\nfailed       0\nexit_status  0\n%s\n";
  private static final String AD =
      "ClusterId = <N>\nProcId = 0\nOwner = \"a\"\nJobStatus = %d\nJobCurrentStartDate = %d\nEnteredCurrentStatus = 1790003600\n%s\n*** Offset = 0\n";
  private static final String BEGIN =
      "001 (<N>.000.000) 2026-09-21 14:00:00 Job executing on host: <192.0.2.1:9618>\n%s...\n";
  private static final String END = "%s (<N>.000.000) 2026-09-21 15:00:00 It ends.\n%s...\n";
  private static final String TABLE =
      "\tPartitionable Resources : Usage Request Allocated\n\t   Cpus : 1 1 1\n";

  /** A record, and what comes of it: a number of GPUs for an hour, a reason, or "skipped". */
  record Case(String text, Object outcome) {}

  @SuppressWarnings("AnnotateFormatMethod")
  private static Case of(Object outcome, String form, Object... values) {
    return new Case(form.formatted(values), outcome);
  }

  static Stream<Arguments> kinds() {
    String run = "<N>|a|COMPLETED|1790000000|1790003600|%s\n";
    String monday = "Mon Sep 21 10:00:00 2026";
    String later = "Mon Sep 21 11:00:00 2026";
    return Stream.of(
        Arguments.of(
            "slurm",
            SLURM,
            List.of(
                of(2, run, "gres/gpu=2,gres/gpu:h100=2"),
                of(1, run, "cpu=1,gres/shard=2"),
                of(1, run, "gres/mps=50"),
                of(1, "<N>|a|COMPLETED|46286.5|46286.5416666667|gres/gpu=1\n"),
                of(LeftOut.NO_GPUS, run, "cpu=1,gres/gpumem=0"),
                of(LeftOut.GPUS_UNKNOWN, run, ""),
                of(LeftOut.PART, "<N>.batch||COMPLETED|1790000000|1790003600|gres/gpu=1\n"),
                of(LeftOut.NOT_STARTED, "<N>|a|PENDING|Unknown|Unknown|\n"),
                of(LeftOut.NOT_ENDED, "<N>|a|RUNNING|1790000000|Unknown|gres/gpu=1\n"),
                of("skipped", "<N>|a|COMPLETED|noon|1790003600|gres/gpu=1\n"))),
        Arguments.of(
            "pbs",
            "",
            List.of(
                of(
                    2,
                    PBS + PBS,
                    "S",
                    "Resource_List.ngpus=2",
                    "E",
                    PBS_END + "Resource_List.ngpus=2"),
                of(5, PBS, "E", PBS_END + "Resource_List.nodes=2:ppn=8:gpus=2+n7:gpus=1"),
                of(3, PBS, "R", PBS_END + "exec_gpus=n1-gpu/0-1+n2-gpu/3"),
                of(4, PBS, "E", PBS_END + "Resource_List.select=2:ngpus=2"),
                of(1, PBS + "09/21/2026 17:13:20;R;<N>.h;\n", "S", "Resource_List.nodes=1:gpus=1"),
                of(LeftOut.NO_GPUS, PBS, "E", PBS_END + "Resource_List.ncpus=1"),
                of(LeftOut.GPUS_UNKNOWN, PBS, "E", PBS_END),
                of(LeftOut.NOT_ENDED, PBS, "S", "Resource_List.ngpus=2"),
                of(LeftOut.START_UNKNOWN, "09/21/2026 17:13:20;R;<N>.h;\n"),
                of(LeftOut.PART, PBS.replace(".h", "[].h"), "E", PBS_END),
                of("skipped", PBS, "E", "Resource_List.ngpus=2"))),
        Arguments.of(
            "gridengine",
            "",
            List.of(
                of(2, GRID, "sge", "1790000000", "-l gpu=2", "NONE"),
                of(
                    1,
                    GRID,
                    "lab:proj:42",
                    "1790000000",
                    "-l h_rt=2:00:00,gpu=1 -binding linear:1",
                    "NONE"),
                new Case(
                    GRID.formatted("sge", "1790000000", "-l gpu=3", "NONE").replace(':', '\t'), 3),
                of(LeftOut.NO_GPUS, GRID, "sge", "1790000000", "NONE", "NONE"),
                of(LeftOut.PART, GRID, "sge", "1790000000", "-l gpu=2", "1.n1"),
                of(LeftOut.NOT_STARTED, GRID, "sge", "0", "-l gpu=2", "NONE"),
                of("skipped", "q:n1:lab\n"))),
        Arguments.of(
            "gridengine",
            "",
            List.of(
                of(2, QACCT, monday, later, "category     -l gpu=2"),
                of(
                    1,
                    QACCT,
                    "09/03/2026 10:00:00.100",
                    "09/03/2026 11:00:00.100",
                    "hard_resources gpu=1"),
                of(LeftOut.NO_GPUS, QACCT, monday, later, "category     NONE"),
                of(LeftOut.GPUS_UNKNOWN, QACCT, monday, later, ""),
                of(LeftOut.NOT_STARTED, QACCT, "-/-", "-/-", "category     -l gpu=2"),
                of("skipped", QACCT, later, monday, "category     -l gpu=2"))),
        Arguments.of(
            "htcondor",
            "",
            List.of(
                of(2, AD, 4, 1790000000, "RequestGpus = 2.0"),
                of(2, AD, 3, 1790000000, "RequestGpus = X + 1\nAssignedGPUs = \"CUDA0,CUDA1\""),
                of(1, AD, 5, 1790000000, "RequestGpus = X + 1\nGPUsProvisioned = 1"),
                of(6, AD, 4, 1790000000, "RequestGpus = 2\nJobUniverse = 11\nMinHosts = 3"),
                of(1, AD, 2, 1790000000, "RequestGpus = 1\nEpochWriteDate = 1790003600"),
                of(LeftOut.GPUS_UNKNOWN, AD, 4, 1790000000, "RequestGpus = X + 1"),
                of(LeftOut.NO_GPUS, AD, 4, 1790000000, "RequestCpus = 1"),
                of(LeftOut.NOT_STARTED, AD, 3, 0, "RequestGpus = 1"),
                of(LeftOut.NOT_ENDED, AD, 2, 1790000000, "RequestGpus = 1"),
                of("skipped", "Owner = \"a\"\n***\n"))),
        Arguments.of(
            "htcondor",
            "",
            List.of(
                of(2, BEGIN + END, "", "005", TABLE + "\t   Gpus (Average) : 0.5 2 2\n"),
                of(1, BEGIN + END, "\tGPUs = 1\n", "009", ""),
                of(2, BEGIN + END, "\tAvailableGPUs = { GPUs_a, GPUs_b }\n", "007", ""),
                of(3, BEGIN.replace("...\n", "") + END, "\tGPUs = 3\n", "012", ""),
                of(1, END, "005", TABLE + "\t   GPUs : 1 1\n\t   TimeExecute (s) : 3600\n"),
                of(LeftOut.NO_GPUS, BEGIN + END, "", "004", TABLE),
                of(LeftOut.GPUS_UNKNOWN, BEGIN + END, "", "012", ""),
                of(LeftOut.NOT_ENDED, BEGIN, ""),
                of(LeftOut.NOT_STARTED, END, "009", ""),
                of(LeftOut.START_UNKNOWN, END, "005", TABLE))));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void eachRecordEndsInExactlyOneCount(String kind, String header, List<Case> cases)
      throws IOException {
    for (int seed = 0; seed < 50; seed++) {
      List<Case> chosen =
          new ArrayList<>(
              new Random(seed).ints(seed, 0, cases.size()).mapToObj(cases::get).toList());
      chosen.add(seed / 2, cases.getFirst());
      openRuns = new OpenRuns();
      HistoryFile file =
          read(
              kind,
              header
                  + IntStream.range(0, chosen.size())
                      .mapToObj(i -> chosen.get(i).text().replace("<N>", "" + (i + 1)))
                      .collect(Collectors.joining()));

      List<Object> outcomes = new ArrayList<>();
      file.jobs()
          .forEach(
              job ->
                  outcomes.add(
                      (int)
                          (job.facts().attempt().gpuCount()
                              * job.recorded().durationMs()
                              / 3_600_000)));
      Stream.of(LeftOut.values())
          .forEach(
              reason -> outcomes.addAll(Collections.nCopies((int) file.count(reason), reason)));
      outcomes.addAll(Collections.nCopies((int) openRuns.count(), LeftOut.NOT_ENDED));
      outcomes.addAll(Collections.nCopies((int) file.skipped().count(), "skipped"));
      assertThat(outcomes)
          .as("seed %d", seed)
          .containsExactlyInAnyOrderElementsOf(chosen.stream().map(Case::outcome).toList());
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void aFileWithNothingUsableIsRefused(String kind, String header, List<Case> cases) {
    assertThatThrownBy(() -> read(kind, " \n")).hasMessageContaining("is empty");
    for (Case one : cases) {
      if (one.outcome().equals("skipped")
          || (one.outcome() instanceof LeftOut reason && !reason.isUsable())) {
        assertThatThrownBy(() -> read(kind, header + one.text().replace("<N>", "1")))
            .as(one.text())
            .isInstanceOf(Failure.class)
            .hasMessageContaining("; ");
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      gres/gpu=2                                  |
      gres/gpu=2,gres/gpu:h100=2                  | h100 2.000
      gres/gpu=3,gres/gpu:h100=2                  | null 1.000, h100 2.000
      gres/gpu=2,gres/gpu:1g.10gb=2               | 1g.10gb 0.286
      gres/gpu:a100_3g.20gb=1,gres/gpu:2g.12gb=1  | 2g.12gb 0.500, a100_3g.20gb 0.429
      gres/shard:a40=4,gres/shard=4               | a40 0.500
      gres/shard=12                               | null 1.500
      gres/mps=50                                 | null 0.000
      """)
  void slurmsPartsOfCardsCountByTheirShare(String tres, String expected) throws IOException {
    sharesPerGpu = Map.of("shard", 8);
    HistoryFile file = read("slurm", SLURM + "1|a|COMPLETED|1790000000|1790003600|" + tres + "\n");

    assertThat(
            file.jobs().getFirst().gpus().stream()
                .map(gpus -> gpus.model() + " " + String.format(Locale.ROOT, "%.3f", gpus.cards()))
                .collect(Collectors.joining(", ")))
        .isEqualTo(requireNonNullElse(expected, ""));
    assertThat(String.join("", file.notes()).contains("--shares-per-gpu"))
        .isEqualTo(tres.contains("mps"));
  }

  @Test
  void aHeldRunHasTheGpusOfItsJobsOtherRunAndOneWithNoEndIsCounted() throws IOException {
    String begin = BEGIN.formatted("");
    String last =
        begin.replace("14:00", "16:00")
            + END.formatted("005", TABLE + "\t   Gpus : 2 2\n").replace("15:00", "16:30");
    HistoryFile file =
        read(
            "htcondor",
            (begin.replace("14:00", "13:00") + begin + END.formatted("012", "") + last)
                .replace("<N>", "1"));

    assertThat(lines(file)).containsExactly("1.0 held 2 3600 null", "1.0 failed 2 1800 null");
    assertThat(file.count(LeftOut.NOT_ENDED)).isOne();
  }

  @Test
  void aRunThatEndsInAnotherDaysLogIsNotLeftOpenInEitherOrder() throws IOException {
    List<String> days =
        Stream.of(
                PBS.formatted("S", "Resource_List.ngpus=1"),
                PBS.formatted("E", PBS_END + "project=climate Resource_List.ngpus=1"))
            .map(day -> day.replace("<N>", "1"))
            .toList();
    for (List<String> order : List.of(days, days.reversed())) {
      for (String day : order) {
        assertThat(read("pbs", day).jobs())
            .allMatch(job -> job.facts().attempt().account().equals("climate"));
      }
      assertThat(openRuns.count()).isZero();
    }
  }

  @Test
  void aResourceOfAnotherNameIsNotTakenForNoGpu() {
    resource = null;

    assertThatThrownBy(
            () ->
                read(
                    "pbs",
                    PBS.formatted("E", PBS_END + "Resource_List.vgpu=2").replace("<N>", "1")))
        .hasMessageContaining("--resource vgpu");
    assertThatThrownBy(
            () ->
                read(
                    "gridengine",
                    GRID.formatted("sge", "1790000000", "-l gpu_card=1", "NONE")
                        .replace("<N>", "1")))
        .hasMessageContainingAll("gpu_card", "--resource");
  }

  @Test
  void strayBytesAreRefusedOnlyInWhatWouldBeKept() throws IOException {
    String end = PBS.formatted("E", PBS_END + "Resource_List.ngpus=1").replace("<N>", "1");

    assertThat(read("pbs", ("09/21/2026 16:00:00;z;1.h;ÿ\n" + end).getBytes(ISO_8859_1)).jobs())
        .hasSize(1);
    assertThatThrownBy(() -> read("pbs", end.replace("user=a", "user=ü").getBytes(ISO_8859_1)))
        .hasMessageContainingAll("not UTF-8", "job 1.h");
  }
}
