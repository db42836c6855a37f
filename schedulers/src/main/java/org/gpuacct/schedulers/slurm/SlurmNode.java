package org.gpuacct.schedulers.slurm;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.PresentGpu;

/** Slurm on one node: its hook's events, and the controller's word on single jobs. */
final class SlurmNode implements NodeScheduler {

  private static final Pattern UUID_OF_GPU = Pattern.compile("(GPU|MIG)-[\\p{XDigit}-]{36}");

  private final SlurmCommands commands;
  private final GpuLists gpuLists = new GpuLists();
  private final NodeJobs nodeJobs;

  SlurmNode(SlurmCommands commands) {
    this.commands = commands;
    nodeJobs = new NodeJobs(commands);
  }

  @Override
  public List<String> nodeNames() {
    return SlurmNodes.ownNames();
  }

  @Override
  public Optional<String> knownCluster() {
    return commands.knownCluster();
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(Steps.CGROUP);
  }

  @Override
  public boolean isWarnedByController() {
    return true;
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
    String rawId = field.apply("job");
    if (!Slurm.RAW_ID.matcher(rawId).matches()
        || field.apply("node").isEmpty()
        || field.apply("cluster").isEmpty()) {
      throw new Failure("it names no Slurm job, node and cluster");
    }
    boolean prolog = field.apply("context").startsWith("prolog");
    // The Epilog of a run that is requeued already has the count of the next.
    Integer run = prolog ? KeyValues.count(field.apply("restarts")) : null;
    Attempt attempt =
        new Attempt(
            new AttemptKey(field.apply("cluster"), rawId, run, null),
            rawId,
            null,
            JobTable.user(field.apply("user"), field.apply("uid")),
            JobTable.named(field.apply("account")),
            JobTable.named(field.apply("partition")),
            0,
            KeyValues.count(field.apply("nodes")));
    List<String> positions = Ranges.numbers(field.apply("gpus"));
    String[] visible = field.apply("visible").split(",", -1);
    Map<String, String> uuids = new HashMap<>();
    for (int i = 0; visible.length == positions.size() && i < visible.length; i++) {
      if (UUID_OF_GPU.matcher(visible[i]).matches()) {
        uuids.put(positions.get(i), visible[i]);
      }
    }
    return new HookEvent(
        prolog ? HookEvent.Kind.GRANT : HookEvent.Kind.RELEASE,
        field.apply("node"),
        attempt,
        positions,
        uuids,
        null);
  }

  @Override
  public List<JobFacts> runningOn(String node, List<AttemptKey> held) {
    return nodeJobs.on(node, held);
  }

  @Override
  public List<JobFacts> lookUp(AttemptKey key) {
    List<JobFacts> current = queued(key);
    if (!current.isEmpty()) {
      return current;
    }
    try {
      return commands.accounted(List.of(key)).stream()
          .filter(job -> key.agreesWith(job.attempt().key()))
          .toList();
    } catch (Failure nodesOftenCannotReachSlurmdbd) {
      return List.of();
    }
  }

  @Override
  public List<Device> devices(String node, Attempt attempt, Clues clues) {
    GpuList gpus = gpuLists.of(node, clues.gpus());
    Map<String, Device> devices = new LinkedHashMap<>();
    // With several types, the hook is told of one only.
    if (clues.slots().isEmpty() || gpus.hasSeveralTypes() || gpus.areShared()) {
      // With --exclusive a job has both a GPU and its shards, and the GPU counts.
      grantsFromController(node, attempt.key()).stream()
          .sorted(Comparator.comparing(grant -> !grant.kind().equals(Grant.WHOLE)))
          .forEach(
              grant ->
                  devices.putIfAbsent(
                      grant.position(), gpus.at(grant, clues.uuids().get(grant.position()))));
    }
    for (String position : clues.slots()) {
      devices.putIfAbsent(
          position,
          gpus.mayBeShared(position)
              ? Device.unknown(
                  position, "the controller no longer knew how much of a shared GPU the job had")
              : gpus.at(Grant.whole(position), clues.uuids().get(position)));
    }
    return List.copyOf(devices.values());
  }

  @Override
  public void noteNumbering(String node, List<PresentGpu> gpus) {
    gpuLists.note(node, gpus);
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    return Steps.jobsOf(processes);
  }

  /** An array's id also lists its other tasks, which have raw ids of their own. */
  private List<JobFacts> queued(AttemptKey key) {
    return commands.squeue(SlurmCommands.STARTED_STATES, "--jobs=" + key.rawId()).stream()
        .filter(job -> key.agreesWith(job.attempt().key()))
        .toList();
  }

  private List<Grant> grantsFromController(String node, AttemptKey key) {
    // A later run of the job has other GPUs, and a bare id may show a whole array.
    List<JobFacts> job = queued(key);
    if (job.isEmpty()) {
      return List.of();
    }
    String text =
        commands
            .run(
                "scontrol", "--local", "--details", "show", "job", job.getFirst().attempt().label())
            .outOrFail();
    return GresDetail.fromText(text, node)
        .orElseGet(
            () ->
                GresDetail.fromJson(
                    commands
                        .run(
                            "squeue",
                            "--local",
                            "--json",
                            "--all",
                            "--states=all",
                            "--jobs=" + key.rawId())
                        .outOrFail(),
                    key.rawId(),
                    node));
  }
}
