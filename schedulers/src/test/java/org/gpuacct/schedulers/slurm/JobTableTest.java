package org.gpuacct.schedulers.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.SchedulerSyntax;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobTableTest {
  private final JobTable table = new JobTable("test", "SECRET", false);

  private static String sacct(
      String id, String state, String start, String end, String user, String tres, String name) {
    return String.join(
            "|",
            "SECRET1000000100",
            id,
            id,
            state,
            start,
            end,
            user,
            "2|node[1-2]",
            tres,
            "00:00:00|Unknown|0:0",
            "physics",
            "gpu",
            name)
        + "|\n";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cpu=1,gres/gpu:a100=2",
        "gres/gpu=2,gres/gpu:a100=2",
        "gres/gpu:a100=1,gres/gpu:t4=1,gres/gpumem=9",
        "billing=1,gres/gpu=2,node=1"
      })
  void countsTwoGpusHoweverTheyAreWritten(String tres) {
    assertThat(Tres.allocatedGpus(tres)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "gres:gpu:2, N/A, N/A, 4",
    "gres/gpu:a100:3, N/A, N/A, 6",
    "gres:gpu, N/A, N/A, 2",
    "N/A, gres/gpu=2, N/A, 2",
    "N/A, N/A, gres:gpu:1, 5",
    "gres:shard:1, N/A, N/A, 0"
  })
  void usesTheRequestWhereGpusAreNotTracked(
      String perNode, String perJob, String perTask, int expected) {
    String row =
        String.join(
                "|",
                "SECRET1000000100",
                "7",
                "7",
                "RUNNING",
                "SECRET1000000101",
                "SECRET1000000999",
                "2001",
                "alice",
                "2|node[1-2]",
                "cpu=2,node=2",
                "0:10|SECRET1000000100",
                "0",
                perNode,
                perJob,
                perTask,
                "N/A|5",
                "1|0|4|normal|NO",
                "(null)",
                "gpu",
                "n")
            + "|\n";

    assertThat(table.fromSqueue(row).getFirst().attempt().gpuCount()).isEqualTo(expected);
    assertThat(table.fromSqueue(row).getFirst().traits())
        .isEqualTo(new JobTraits("normal", false, 4, false, false, true, true));
    assertThat(
            table.fromSqueue(row.replaceAll("gres[^|]*", "N/A")).getFirst().traits().askedForGpus())
        .isFalse();
    String byTasks = row.replaceAll("gres[^|]*", "N/A");
    assertThat(table.fromSqueue(byTasks.replace("|NO|", "|OK|")).getFirst().traits().askedForGpus())
        .isTrue();
    JobTable newer = new JobTable("test", "SECRET", true);
    assertThat(newer.fromSqueue(byTasks).getFirst().traits().askedForGpus()).isTrue();
    assertThat(
            newer.fromSqueue(byTasks.replace("|NO|", "|NODE|")).getFirst().traits().askedForGpus())
        .isFalse();
    assertThat(table.fromSqueue(row.replace("|7|7|", "|7|7+0|")).getFirst().traits().canCancel())
        .isFalse();
  }

  @Test
  void aJobThatNeverStartedLeavesTheOthersAlone() {
    List<JobFacts> jobs =
        table.fromSacct(
            sacct("1", "CANCELLED by 0", "None", "SECRET1000000150", "2001|alice", "", "waits")
                + sacct(
                    "2",
                    "CANCELLED by 0",
                    "SECRET1000000110",
                    "SECRET1000000150",
                    "2001|alice",
                    "gres/gpu=1",
                    "ran"));

    assertThat(jobs)
        .extracting(JobFacts::name, JobFacts::state, JobFacts::startMs, JobFacts::endMs)
        .containsExactly(tuple("ran", JobState.CANCELLED, 1_000_000_110_000L, 1_000_000_150_000L));
  }

  /**
   * As Slurm 22.05, 24.11 and 26.05 print a job that gave back one of two nodes after 10 of 40 s.
   */
  @ParameterizedTest
  @CsvSource({"110, 'gres/gpu=4,node=2'", "120, 'gres/gpu=4,node=2'", "120, 'node=1,gres/gpu=2'"})
  void aResizedJobIsOneRun(String secondStart, String firstTres) {
    String first =
        sacct(
            "1", "RESIZING", "SECRET1000000110", "SECRET1000000120", "2001|alice", firstTres, "n");
    String second =
        sacct(
                "1",
                "FAILED",
                "SECRET1000000" + secondStart,
                "SECRET1000000150",
                "2001|alice",
                "gres/gpu=2,node=1",
                "n")
            .replace("SECRET1000000100", "SECRET1000000120")
            .replace("2|node[1-2]", "1|node1");

    assertThat(table.fromSacct(first + second))
        .isEqualTo(table.fromSacct(second + first))
        .extracting(
            job -> job.attempt().key().submitMs(),
            JobFacts::startMs,
            JobFacts::endMs,
            JobFacts::state,
            JobFacts::meanGpuCount)
        .containsExactly(
            tuple(
                1_000_000_100_000L, 1_000_000_110_000L, 1_000_000_150_000L, JobState.FAILED, 2.5));
    assertThat(table.fromSacct(first)).isEmpty();
  }

  @Test
  void aUserWithNoNameGoesByNumber() {
    assertThat(
            table
                .fromSacct(
                    sacct(
                        "1",
                        "COMPLETED",
                        "SECRET1000000110",
                        "SECRET1000000150",
                        "12345|nobody",
                        "gres/gpu=1",
                        "n"))
                .getFirst()
                .attempt()
                .user())
        .isEqualTo("12345");
  }

  @Test
  void anyNameComesBackWholeAndAddsNoRecord() {
    List<String> pieces =
        List.of(
            "|",
            "\n",
            "\r",
            " ",
            "100",
            "x",
            sacct("9", "COMPLETED", "110", "150", "0|root", "gres/gpu=8", "forged")
                .replace("SECRET", ""));
    for (int seed = 0; seed < 500; seed++) {
      String name =
          new Random(seed)
              .ints(seed % 9, 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      String row =
          sacct(
              "1",
              "COMPLETED",
              "SECRET1000000110",
              "SECRET1000000150",
              "2001|alice",
              "gres/gpu=1",
              name);

      assertThat(table.fromSacct(row + row))
          .extracting(JobFacts::name)
          .as("seed %d", seed)
          .containsExactly(name, name);
    }
  }

  @Test
  void findsTheSlicesOnOffer() {
    assertThat(
            Tres.slices(
                "gpu:a100:4(S:0-1),gpu:a100_1g.10gb:7(S:0)\n(null)\ngpu:a100_1g.10gb:7,gpu:3g.40gb:2"))
        .extracting(SchedulerSyntax.GpuType::request)
        .containsExactly("--gres=gpu:a100_1g.10gb:{n}", "--gres=gpu:3g.40gb:{n}");
  }
}
