package org.gpuacct.schedulers.local;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;

/** No scheduler: the GPUs are sampled, and no job holds them. */
public class Local implements Scheduler {
  public static final Schedulers.Kind KIND =
      new Schedulers.Kind(
          "local",
          () -> true,
          _ -> new Local(),
          Hooks.NONE,
          /* trial= */ null,
          _ -> Optional.empty(),
          /* history= */ null,
          /* choosesGpus= */ true,
          new Phrasebook("gpuacct run --gpus {n}", "", "", "", "", List.of()));

  /** This host's name, without its domain and without asking a name server. */
  public static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip().split("\\.", 2)[0];
    } catch (IOException e) {
      throw new Failure(
          "the host's name cannot be read (" + Failure.reason(e) + "); mount /proc", e);
    }
  }

  @Override
  public List<String> nodeNames() {
    return List.of(hostName());
  }

  @Override
  public String cluster() {
    return "local";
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
