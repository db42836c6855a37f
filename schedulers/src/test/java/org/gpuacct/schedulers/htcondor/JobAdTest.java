package org.gpuacct.schedulers.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.schedulers.KeyValues;
import org.junit.jupiter.api.Test;

class JobAdTest {
  private static JobAd ad(String attributes) {
    Map<String, String> values =
        KeyValues.parse(
            ("clusterid=7 procid=0 user=alice@pool requestgpus=2 qdate=100 " + attributes)
                .replace(' ', '\n'));
    return new JobAd(JobAd.rowOf(name -> values.getOrDefault(name, ""), 2));
  }

  @Test
  void aJobThatHasNeverStartedHasNoRun() {
    assertThat(ad("jobstatus=1").runs("pool", Map.of())).isEmpty();
  }

  @Test
  void anEarlierRunThatIsWantedIsOverByTheStartOfTheLatest() {
    AttemptKey first = new AttemptKey("pool", "7.0#alice#", 0, null);

    assertThat(
            ad("jobstatus=2 numshadowstarts=2 jobcurrentstartdate=300")
                .runs("pool", Map.of(first.rawId(), List.of(first))))
        .extracting(
            job -> job.attempt().key().run(),
            job -> job.attempt().gpuCount(),
            JobFacts::state,
            JobFacts::endMs)
        .containsExactly(
            tuple(0, 0, JobState.REQUEUED, 300_000L), tuple(1, 2, JobState.RUNNING, null));
  }

  @Test
  void aJobThatFlockedOrRanInAGlideInIsAnotherPoolsAndKeepsItsDomain() {
    String running = "jobstatus=2 numshadowstarts=1 jobcurrentstartdate=300 ";

    assertThat(
            Stream.of(
                    "remotehost=slot1@here lastremotepool=cm.example.org",
                    "lastremotepool=cm.example.org",
                    "match_glidein_site=far")
                .map(more -> ad(running + more).ranAway()))
        .containsExactly(false, true, true);
    assertThat(
            ad(running + "remotehost=slot1@here remotepool=cm.example.org")
                .latestRun("pool")
                .orElseThrow()
                .attempt()
                .user())
        .isEqualTo("alice@pool");
  }
}
