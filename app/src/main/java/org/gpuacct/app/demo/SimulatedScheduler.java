package org.gpuacct.app.demo;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.NodeScheduler;

/** Answers from the timetable. It has no hooks, so agents find its jobs by asking. */
record SimulatedScheduler(Timetable timetable, String node, Clocks clocks)
    implements NodeScheduler, Controller {
  @Override
  public List<String> nodeNames() {
    return List.of(node);
  }

  @Override
  public String cluster() {
    return Timetable.CLUSTER;
  }

  @Override
  public Optional<String> knownCluster() {
    return Optional.of(cluster());
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return Timetable.NODES.stream()
        .map(
            name -> new SchedulerNode(name, "up", true, Timetable.GPUS_PER_NODE).in(List.of("gpu")))
        .toList();
  }

  @Override
  public SchedulerSyntax phrases() {
    return new SchedulerSyntax(
        "--gpus={n}",
        "",
        "--gpus={n}",
        "",
        "",
        List.of(
            new SchedulerSyntax.GpuType(
                "a simulated slice 1g.10gb", 10_000_000_000L, "--gpus=1g.10gb:{n}"),
            new SchedulerSyntax.GpuType(
                "a simulated slice 3g.40gb", 40_000_000_000L, "--gpus=3g.40gb:{n}")),
        "--gpus={n}[ --cpus-per-gpu={each}][ --mem={gib}G][ --time={time}]");
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    throw new Failure("the simulated scheduler has no hooks");
  }

  @Override
  public List<JobFacts> runningOn(String name, List<AttemptKey> held) {
    return facts(job -> job.node().equals(name) && job.runsAt(clocks.wallMs()));
  }

  @Override
  public List<JobFacts> lookUp(AttemptKey key) {
    return facts(job -> key.rawId().equals(String.valueOf(job.id())));
  }

  @Override
  public List<Device> devices(String name, Attempt attempt, Clues clues) {
    return timetable.jobs().stream()
        .filter(job -> attempt.key().rawId().equals(String.valueOf(job.id())))
        .flatMap(job -> IntStream.range(job.firstGpu(), job.firstGpu() + job.gpuCount()).boxed())
        .map(index -> new Device(String.valueOf(index), SimulatedGpus.gpu(name, index).uuid()))
        .toList();
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    return new Findings(facts(_ -> true), null);
  }

  @Override
  public List<Phase> steps(List<JobFacts> runs) {
    return timetable.jobs().stream()
        .flatMap(
            job ->
                runs.stream()
                    .filter(run -> run.attempt().key().rawId().equals(String.valueOf(job.id())))
                    .flatMap(run -> job.pattern().steps(run).stream()))
        .toList();
  }

  private List<JobFacts> facts(Predicate<Timetable.Job> wanted) {
    long nowMs = clocks.wallMs();
    return timetable.jobs().stream()
        .filter(job -> job.startMs() <= nowMs)
        .filter(wanted)
        .map(job -> job.factsAt(nowMs))
        .toList();
  }
}
