package org.gpuacct.app.demo;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.NodeScheduler.Device;

/** Answers from the timetable. It has no hooks, so agents find its jobs by asking. */
record SimulatedScheduler(Timetable timetable, SimulatedNode node, Clocks clocks)
    implements NodeScheduler, Controller, JobControl {
  @Override
  public List<String> nodeNames() {
    return List.of(node.name());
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
    return timetable.nodes.stream().map(SimulatedNode::listed).toList();
  }

  @Override
  public SchedulerSyntax phrases() {
    return new SchedulerSyntax(
        "--gpus={n}",
        "",
        "--gpus={n}",
        "scontrol release {job}",
        "scancel {job}",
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
    return facts(timetable.runningOn(node, clocks.wallMs()).stream());
  }

  @Override
  public boolean seemsOver(AttemptKey key) {
    return !timetable.job(key).runsAt(clocks.wallMs());
  }

  @Override
  public List<JobFacts> lookUp(AttemptKey key) {
    return facts(Stream.of(timetable.job(key)));
  }

  @Override
  public List<Device> devices(String name, Attempt attempt, Clues clues) {
    return timetable.job(attempt.key()).gpus().stream()
        .map(gpu -> new Device(String.valueOf(gpu.index()), gpu.uuid()))
        .toList();
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    return new Findings(
        facts(
            Stream.concat(
                    timetable.jobs().stream().filter(job -> job.endMs() >= sinceMs),
                    wanted.stream().map(timetable::job))
                .distinct()),
        null);
  }

  @Override
  public List<Phase> steps(List<JobFacts> runs) {
    return runs.stream()
        .flatMap(run -> timetable.job(run.attempt().key()).request().pattern().steps(run).stream())
        .toList();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(this);
  }

  @Override
  public List<JobFacts> current(AttemptKey key) {
    return lookUp(key);
  }

  /** Whatever the action, the job ends as requeued, and never runs again. */
  @Override
  public void stop(JobFacts job, StopOrder order) {
    timetable.put(timetable.job(order.key()).requeuedAt(clocks.wallMs()));
  }

  private List<JobFacts> facts(Stream<SimulatedJob> jobs) {
    long nowMs = clocks.wallMs();
    return jobs.filter(job -> job.startMs() <= nowMs).map(job -> job.factsAt(nowMs)).toList();
  }
}
