package org.gpuacct.agent.ledger;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.NodeScheduler;

/** Asks the scheduler for the ledger, and keeps track of whether it may know better. */
public final class SchedulerQueries {
  /** The scheduler's times are whole seconds, from another host's clock. */
  static final long CLOCK_SLACK_MS = 5_000;

  private final NodeScheduler scheduler;
  private final KnownGpus gpus;
  private final LastingFault fault = new LastingFault();
  private boolean inDoubt = true;

  public SchedulerQueries(NodeScheduler scheduler, KnownGpus gpus) {
    this.scheduler = scheduler;
    this.gpus = gpus;
  }

  boolean isInDoubt() {
    return inDoubt;
  }

  void doubt() {
    inDoubt = true;
  }

  void doubt(Failure cause) {
    doubt();
    fault.report(
        "the scheduler cannot be asked, so this node goes by its hooks alone: "
            + cause.getMessage());
  }

  void noteAnswer(boolean leavesDoubt) {
    inDoubt = leavesDoubt;
    fault.clear("the scheduler answers again");
  }

  /** Whether any card has answered. */
  boolean hasDriver() {
    return !gpus.all().isEmpty();
  }

  void noteNumbering(Set<String> nodes) {
    if (hasDriver()) {
      nodes.forEach(node -> scheduler.noteNumbering(node, gpus.present()));
    }
  }

  /** Any thread may ask this. */
  List<JobFacts> runningOn(String node, List<AttemptKey> held) {
    return scheduler.runningOn(node, held);
  }

  List<JobFacts> runsOf(AttemptKey key) {
    return scheduler.lookUp(key);
  }

  List<NodeScheduler.Device> devices(
      String node, Attempt attempt, List<String> slots, Map<String, String> uuids) {
    return scheduler.devices(node, attempt, new NodeScheduler.Clues(slots, uuids, gpus.present()));
  }
}
