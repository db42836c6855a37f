package org.gpuacct.agent.steward;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;
import org.junit.jupiter.api.Test;

class OrderExecutorTest implements JobControl {
  private static final AttemptKey KEY = new AttemptKey("c", "7", null, null);
  private static final StopOrder ORDER =
      new StopOrder(1, KEY, "alice", 1000, Action.HOLD, false, true, "held", List.of());

  private final ManualClocks clocks = new ManualClocks(0);
  private JobFacts job = job("alice", JobState.RUNNING, 1000, true);
  private Runnable whileTelling = () -> {};
  private int stops;

  private static JobFacts job(String user, JobState state, long startMs, boolean canRerun) {
    return new JobFacts(
            new Attempt(KEY, "7", null, user, null, null, 1, 1), "", state, startMs, null)
        .with(JobTraits.of(null, false, 1, canRerun));
  }

  @Override
  public List<JobFacts> current(AttemptKey key) {
    return List.of(job);
  }

  @Override
  public void tell(JobFacts told, String line) {
    whileTelling.run();
  }

  @Override
  public void stop(JobFacts stopped, StopOrder order) {
    stops++;
  }

  private StopOrder.Outcome outcomeAfter(Runnable change) {
    job = job("alice", JobState.RUNNING, 1000, true);
    whileTelling = change;
    return OrderExecutor.carryOut(
            ORDER, this, job -> job.suspendedMs() == 0, clocks, clocks.monotonicMs())
        .outcome();
  }

  @Test
  void stopsOnlyTheSameRunningAttemptWhileTheOrderIsFresh() {
    assertThat(
            List.of(
                outcomeAfter(() -> clocks.advance(11_000)),
                outcomeAfter(() -> job = job("alice", JobState.SUSPENDED, 1000, true)),
                outcomeAfter(() -> job = job("alice", JobState.RUNNING, 2000, true)),
                outcomeAfter(() -> job = job("bob", JobState.RUNNING, 1000, true)),
                outcomeAfter(() -> job = job("alice", JobState.RUNNING, 1000, false))))
        .containsOnly(StopOrder.Outcome.DECLINED);
    assertThat(stops).isZero();

    assertThat(outcomeAfter(() -> clocks.advance(9_000))).isEqualTo(StopOrder.Outcome.DONE);
    assertThat(stops).isOne();
  }
}
