package org.gpuacct.schedulers.local;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.host.HostName;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.SchedulerKind;

/** No scheduler: the GPUs are sampled, and no job holds them. */
public class Local implements NodeScheduler, Controller {
  public static final SchedulerKind KIND =
      new SchedulerKind(
          "local",
          () -> true,
          _ -> new Local(),
          _ -> new Local(),
          Hooks.NONE,
          /* trial= */ null,
          _ -> Optional.empty(),
          /* history= */ null,
          /* choosesGpus= */ true,
          new SchedulerSyntax("gpuacct run --gpus {n}", "", "", "", "", List.of(), ""));

  @Override
  public List<String> nodeNames() {
    return List.of(HostName.get());
  }

  @Override
  public String cluster() {
    return "local";
  }

  @Override
  public Optional<String> knownCluster() {
    return Optional.of(cluster());
  }

  @Override
  public boolean grantsGpus() {
    return false;
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    throw new Failure("this agent runs without a scheduler; start it with --scheduler");
  }

  @Override
  public List<JobFacts> runningOn(String node, List<AttemptKey> held) {
    return List.of();
  }

  @Override
  public List<Device> devices(String node, Attempt attempt, Clues clues) {
    return List.of();
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    return new Findings(List.of(), null);
  }
}
