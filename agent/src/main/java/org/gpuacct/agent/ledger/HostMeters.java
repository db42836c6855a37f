package org.gpuacct.agent.ledger;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpuacct.host.Cgroups;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.JobMeter;
import org.gpuacct.model.Failure;
import org.gpuacct.model.HostSample;
import org.gpuacct.schedulers.NodeScheduler;

/** Measures the CPU time and host memory of the jobs that hold GPUs here. */
final class HostMeters {
  /** Reading every process is costly, so only a young job gets a look at each interval. */
  private static final long INTERVALS = 6;

  private static final File PROC = new File("/proc");

  private final NodeScheduler scheduler;
  private final long intervalMs;
  private final Consumer<List<HostSample>> report;
  private final int hostCores = JobMeter.hostCores();
  private final Map<String, JobMeter> meters = new HashMap<>();
  private final Map<Long, String> jobs = new HashMap<>();

  /** Those that are in no job. A new one is asked about twice, as its job may not be known yet. */
  private final Set<Long> outsiders = new HashSet<>();

  private Set<Long> doubted = Set.of();
  private long lookedMs;

  HostMeters(NodeScheduler scheduler, long intervalMs, Consumer<List<HostSample>> report) {
    this.scheduler = scheduler;
    this.intervalMs = intervalMs;
    this.report = report;
  }

  void look(List<Holding> holdings, long nowMs) {
    boolean isAnyYoung = false;
    for (Holding held : holdings) {
      isAnyYoung |= nowMs - held.startMs() < INTERVALS * intervalMs;
    }
    if (holdings.isEmpty() || nowMs - lookedMs < (isAnyYoung ? 1 : INTERVALS) * intervalMs) {
      return;
    }
    lookedMs = nowMs;
    meters.keySet().retainAll(holdings.stream().map(HostMeters::name).toList());
    try {
      identify(
          scheduler.runsJobsAsRoot()
              || holdings.stream().anyMatch(held -> held.attempt().user().equals("root")));
    } catch (Failure theLedgerReportsIt) {
      return;
    }
    List<HostSample> samples = new ArrayList<>();
    for (Holding held : holdings) {
      List<HostProcess> processes = new ArrayList<>();
      for (Map.Entry<Long, String> process : jobs.entrySet()) {
        if (held.isJob(process.getValue())) {
          HostProcess.of(process.getKey()).ifPresent(processes::add);
        }
      }
      meters
          .computeIfAbsent(name(held), _ -> new JobMeter(held.startMs(), hostCores))
          .look(processes, cgroupBytes(processes), nowMs)
          .ifPresent(
              usage ->
                  samples.add(new HostSample(held.attempt().key(), held.node(), nowMs, usage)));
    }
    if (!samples.isEmpty()) {
      report.accept(samples);
    }
  }

  /** Root's processes are the scheduler's own, which are not confined as the job's are. */
  private void identify(boolean withRoots) {
    Set<Long> ids = new HashSet<>();
    for (String name : requireNonNullElse(PROC.list(), new String[0])) {
      if (Character.isDigit(name.charAt(0))) {
        ids.add(Long.valueOf(name));
      }
    }
    jobs.keySet().retainAll(ids);
    outsiders.retainAll(ids);
    List<HostProcess> fresh = new ArrayList<>();
    for (long id : ids) {
      if (!jobs.containsKey(id) && !outsiders.contains(id)) {
        HostProcess.of(id)
            .filter(process -> withRoots || process.uid() != 0)
            .ifPresentOrElse(fresh::add, () -> outsiders.add(id));
      }
    }
    jobs.putAll(fresh.isEmpty() ? Map.of() : scheduler.jobsOf(fresh));
    Set<Long> jobless =
        fresh.stream()
            .map(HostProcess::id)
            .filter(id -> !jobs.containsKey(id))
            .collect(Collectors.toSet());
    jobless.stream().filter(doubted::contains).forEach(outsiders::add);
    doubted = jobless;
  }

  private OptionalLong cgroupBytes(List<HostProcess> processes) {
    Optional<Pattern> path = scheduler.jobCgroup();
    return processes.isEmpty() || path.isEmpty()
        ? OptionalLong.empty()
        : Cgroups.SYSTEM.memoryBytes(processes.getFirst().cgroups(), path.get());
  }

  private static String name(Holding held) {
    return held.node() + " " + held.attempt().key().rawId() + " " + held.startMs();
  }
}
