package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Summary;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.Site;

/** Asks slurmctld and slurmdbd about the whole cluster. */
record SlurmController(SlurmCommands commands, Comments comments) implements Controller {
  SlurmController(SlurmCommands commands, Site site) {
    this(commands, new Comments(commands, site));
  }

  @Override
  public String cluster() {
    return commands.cluster();
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return SlurmNodes.withGpus(commands);
  }

  @Override
  public List<AccountTree.Account> accounts() {
    return new Coordinators(commands).read(cluster());
  }

  @Override
  public SchedulerSyntax phrases() {
    return Slurm.KIND
        .phrases()
        .with(
            Tres.slices(
                commands.run("sinfo", "--local", "--all", "--noheader", "--format=%G").out()));
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(new SlurmControl(commands, comments));
  }

  /**
   * Slurm's own daemons write it, as the job's user. scontrol would take a task's label for its
   * array's last task.
   */
  @Override
  public Optional<Consumer<JobWarning>> warner() {
    return Optional.of(
        warning ->
            commands.run("scontrol", "notify", warning.key().rawId(), warning.line()).outOrFail());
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
              .filter(key -> Slurm.RAW_ID.matcher(key.rawId()).matches())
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
  public List<Phase> steps(List<JobFacts> runs) {
    return commands.steps(runs);
  }

  @Override
  public boolean writeSummary(AttemptKey key, Summary summary) {
    return !Slurm.RAW_ID.matcher(key.rawId()).matches() || comments.write(key, summary);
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
                (job.state().isOver() ? job : first).suspension(),
                job.exitCode(),
                first.queued() != null ? first.queued() : job.queued()));
        return;
      }
    }
    known.add(job);
  }
}
