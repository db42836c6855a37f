package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.junit.jupiter.api.Test;

/** On the output of a real OpenPBS. */
class QstatJobTest {
  private static String recording(String name) throws IOException {
    try (InputStream in = QstatJobTest.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static List<JobFacts> runs(String json, AttemptKey... wanted) {
    return QstatJob.parse(json).orElseThrow().getFirst().runs("head", List.of(wanted));
  }

  @Test
  void readsAFinishedJob() throws IOException {
    assertThat(runs(recording("qstat-xf.json")))
        .containsExactly(
            new JobFacts(
                    new Attempt(
                        new AttemptKey("head", "5.head", 0, 1_798_177_525_000L),
                        "5.head",
                        null,
                        "alice",
                        "physics",
                        "workq",
                        3,
                        2),
                    "long",
                    JobState.COMPLETED,
                    1_798_177_525_000L,
                    1_798_177_573_000L)
                .exited(0)
                .eligible(1_798_177_525_000L)
                .with(JobTraits.of(null, false, 2, true))
                .on(List.of("node1", "node2")));
  }

  @Test
  void readsARunningOne() throws IOException {
    assertThat(runs(recording("qstat-f-primary-only.json")))
        .extracting(JobFacts::state, JobFacts::endMs)
        .containsExactly(tuple(JobState.RUNNING, null));
  }

  @Test
  void readsASubjobsSecondRunOnADayOfOneDigit() throws IOException {
    String json =
        recording("qstat-xf.json")
            .replace("\"5.head\":", "\"88[4].server\":")
            .replace("Fri Dec 25", "Fri Dec  4")
            .replace("\"run_count\":\t1", "\"run_count\":\t2");

    assertThat(runs(json, new AttemptKey("head", "88[4].server", 0, null)))
        .extracting(
            job -> job.attempt().parent(), job -> job.attempt().key().run(), JobFacts::state)
        .containsExactly(
            tuple("88[].server", 0, JobState.REQUEUED),
            tuple("88[].server", 1, JobState.COMPLETED));
  }

  @Test
  void refusesBrokenJson() throws IOException {
    assertThat(QstatJob.parse(recording("qstat-xf.json").replace("\"long\"", "\"a\\ b\"")))
        .isEmpty();
  }
}
