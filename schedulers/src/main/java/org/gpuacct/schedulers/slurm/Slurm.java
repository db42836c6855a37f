package org.gpuacct.schedulers.slurm;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.SchedulerNode;
import org.gpuacct.core.format.AccountTree;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.core.host.Programs;
import org.gpuacct.core.report.Summary;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.PresentGpu;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Site;

/** Slurm, asked through its own commands. */
public final class Slurm implements Scheduler {
  public static final Schedulers.Kind KIND =
      new Schedulers.Kind(
          "slurm",
          Slurm::isPresent,
          Slurm::new,
          new SlurmSetup(),
          new SlurmTrial(),
          Slurm::currentJob,
          file -> Sacct.read(file),
          /* choosesGpus= */ true,
          new Phrasebook(
              "--gpus={n}, or --gres=gpu:{n} on one node",
              "--cpus-per-gpu={each}",
              "--gres=gpu:TYPE:1, with its type from `sinfo -o %G`",
              "scontrol release {job}",
              "scancel {job}",
              List.of()));

  private static final Pattern UUID_OF_GPU = Pattern.compile("(GPU|MIG)-[\\p{XDigit}-]{36}");
  private static final Pattern RAW_ID = Pattern.compile("\\d{1,18}");

  private final SlurmCommands commands = new SlurmCommands();
  private final GpuLists gpuLists = new GpuLists();
  private final NodeJobs nodeJobs = new NodeJobs(commands);
  private final Comments comments;

  private Slurm(Site site) {
    comments = new Comments(commands, site);
  }

  /** A configless node has no slurm.conf until its slurmd has reached the controller. */
  private static boolean isPresent() {
    return Programs.find("squeue").isPresent()
        && (SlurmConf.find().isPresent() || Files.exists(HookPlace.BESIDE_TRUE.file()));
  }

  /** A bare id would mean the whole array or heterogeneous job that has it too. */
  private static Optional<String> currentJob(Map<String, String> environment) {
    String array = environment.get("SLURM_ARRAY_JOB_ID");
    String task = environment.get("SLURM_ARRAY_TASK_ID");
    return Optional.ofNullable(
        array != null && task != null ? array + "_" + task : environment.get("SLURM_JOB_ID"));
  }

  @Override
  public List<String> nodeNames() {
    return SlurmNodes.ownNames();
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return SlurmNodes.withGpus();
  }

  @Override
  public String cluster() {
    return commands.cluster();
  }

  @Override
  public Optional<String> knownCluster() {
    return commands.knownCluster();
  }

  @Override
  public List<AccountTree.Account> accounts() {
    return Coordinators.read(cluster());
  }

  @Override
  public Phrasebook phrases() {
    return KIND.phrases()
        .with(
            Tres.slices(
                SlurmCommands.run("sinfo", "--local", "--all", "--noheader", "--format=%G").out()));
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(new SlurmControl(commands, comments));
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(Steps.CGROUP);
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
    String rawId = field.apply("job");
    if (!RAW_ID.matcher(rawId).matches()
        || field.apply("node").isEmpty()
        || field.apply("cluster").isEmpty()) {
      throw new Failure("it names no Slurm job, node and cluster");
    }
    boolean prolog = field.apply("context").startsWith("prolog");
    // The Epilog of a run that is requeued already has the count of the next.
    Integer run = prolog ? Pairs.count(field.apply("restarts")) : null;
    Attempt attempt =
        new Attempt(
            new AttemptKey(field.apply("cluster"), rawId, run, null),
            rawId,
            null,
            JobTable.user(field.apply("user"), field.apply("uid")),
            JobTable.named(field.apply("account")),
            JobTable.named(field.apply("partition")),
            0,
            Pairs.count(field.apply("nodes")));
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
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    Map<String, List<JobFacts>> runs = new LinkedHashMap<>();
    commands.squeue(SlurmCommands.STARTED_STATES).forEach(job -> merge(runs, job));
    String missing = null;
    try {
      commands.endedSince(sinceMs).forEach(job -> merge(runs, job));
      List<AttemptKey> unlisted =
          wanted.stream()
              .filter(key -> RAW_ID.matcher(key.rawId()).matches())
              .filter(
                  key ->
                      runs.getOrDefault(key.rawId(), List.of()).stream()
                          .noneMatch(job -> key.agreesWith(job.attempt().key())))
              .limit(SlurmCommands.MAX_IDS_PER_CALL)
              .toList();
      commands.accounted(unlisted).stream()
          .filter(job -> unlisted.stream().anyMatch(job.attempt().key()::agreesWith))
          .forEach(job -> merge(runs, job));
    } catch (Failure e) {
      missing = Failure.reason(e);
    }
    Set<String> wantedIds = wanted.stream().map(AttemptKey::rawId).collect(Collectors.toSet());
    return new Findings(
        runs.values().stream()
            .flatMap(List::stream)
            .filter(
                job ->
                    job.attempt().gpuCount() > 0 || wantedIds.contains(job.attempt().key().rawId()))
            .sorted(Comparator.comparingLong(JobFacts::startMs))
            .toList(),
        missing);
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    return Steps.jobsOf(processes);
  }

  @Override
  public boolean writeSummary(AttemptKey key, Summary summary) {
    return !RAW_ID.matcher(key.rawId()).matches() || comments.write(key, summary);
  }

  /**
   * The controller knows the run number. Slurmdbd knows the final state while an Epilog still runs,
   * and what a job had before a resize.
   */
  private static void merge(Map<String, List<JobFacts>> runs, JobFacts job) {
    List<JobFacts> known =
        runs.computeIfAbsent(job.attempt().key().rawId(), _ -> new ArrayList<>());
    for (int i = 0; i < known.size(); i++) {
      JobFacts first = known.get(i);
      if (first.attempt().key().agreesWith(job.attempt().key())
          && (job.endMs() == null || job.endMs() >= first.startMs())) {
        JobFacts ending = !first.state().isOver() && job.state().isOver() ? job : first;
        JobFacts sized = job.returnedGpuMs() > 0 ? job : first;
        known.set(
            i,
            new JobFacts(
                first.attempt().withCounts(sized.attempt().gpuCount(), sized.attempt().nodeCount()),
                first.name(),
                ending.state(),
                first.startMs(),
                ending.endMs(),
                true,
                first.traits(),
                first.nodes().isEmpty() ? job.nodes() : sized.nodes(),
                sized.returnedGpuMs(),
                (job.state().isOver() ? job : first).suspension()));
        return;
      }
    }
    known.add(job);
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
        SlurmCommands.run(
                "scontrol", "--local", "--details", "show", "job", job.getFirst().attempt().label())
            .outOrFail();
    return GresDetail.fromText(text, node)
        .orElseGet(
            () ->
                GresDetail.fromJson(
                    SlurmCommands.run(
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
