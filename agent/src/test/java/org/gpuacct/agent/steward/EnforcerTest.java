package org.gpuacct.agent.steward;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpuacct.core.Action;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.JobTraits;
import org.gpuacct.core.format.Order;
import org.gpuacct.core.host.ManualClocks;
import org.gpuacct.schedulers.JobControl;
import org.junit.jupiter.api.Test;

class EnforcerTest implements JobControl {
  private static final AttemptKey KEY = new AttemptKey("c", "7", null, null);
  private static final Order ORDER =
      new Order(1, KEY, "alice", 1000, Action.HOLD, false, true, "held");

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
  public void stop(JobFacts stopped, Order order) {
    stops++;
  }

  private Order.Outcome outcomeAfter(Runnable change) {
    job = job("alice", JobState.RUNNING, 1000, true);
    whileTelling = change;
    return Enforcer.carryOut(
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
        .containsOnly(Order.Outcome.DECLINED);
    assertThat(stops).isZero();

    assertThat(outcomeAfter(() -> clocks.advance(9_000))).isEqualTo(Order.Outcome.DONE);
    assertThat(stops).isOne();
  }
}
