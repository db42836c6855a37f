package org.gpuacct.schedulers.slurm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.HostProcess;
import org.gpuacct.schedulers.ProcessAncestry;
import org.jspecify.annotations.Nullable;

/** Tells a process's job by the daemons that run this host's steps. */
final class Steps {
  static final Pattern CGROUP = Pattern.compile(".*?/(job_\\d+|s[0-9A-Z]{13})(?=/|$)");

  private static final String DAEMON = "slurmstepd";
  private static final Pattern STEP = Pattern.compile("slurmstepd: \\[(\\d+)\\.");

  private Steps() {}

  /**
   * A job's processes descend from a slurmstepd, which runs as root and names the job. Those of a
   * container may have left it, and are still in the job's cgroup beside it.
   */
  static Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Long, String> jobs = new HashMap<>(ProcessAncestry.jobsOf(processes, Steps::jobOfStep));
    Map<Long, String> strays = new HashMap<>();
    processes.stream()
        .filter(process -> !jobs.containsKey(process.id()))
        .forEach(
            process ->
                jobsCgroup(process.cgroups())
                    .ifPresent(cgroup -> strays.put(process.id(), cgroup)));
    for (HostProcess step : strays.isEmpty() ? List.<HostProcess>of() : Daemons.named(DAEMON)) {
      String job = jobOfStep(step);
      String cgroup = jobsCgroup(step.cgroups()).orElse("");
      strays.forEach(
          (id, own) -> {
            if (job != null && own.equals(cgroup)) {
              jobs.put(id, job);
            }
          });
    }
    return jobs;
  }

  /** The jobs that have a step here, each with when its oldest began. A rerun has new ones. */
  static Map<String, Long> oldestOfEachJob() {
    Map<String, Long> ticks = new HashMap<>();
    for (HostProcess step : Daemons.named(DAEMON)) {
      String job = jobOfStep(step);
      if (job != null) {
        ticks.putIfAbsent(job, step.startTicks());
      }
    }
    return ticks;
  }

  private static @Nullable String jobOfStep(HostProcess process) {
    Matcher step = STEP.matcher(process.uid() == 0 ? process.arguments().getFirst() : "");
    return step.lookingAt() && process.runs(DAEMON) ? step.group(1) : null;
  }

  /** Under version 1, slurmstepd may be in a job's cgroup for some controllers only. */
  static Optional<String> jobsCgroup(String listing) {
    return listing
        .lines()
        .map(line -> line.split(":", 3))
        .map(cells -> CGROUP.matcher(cells[cells.length - 1]))
        .filter(Matcher::lookingAt)
        .map(Matcher::group)
        .findFirst();
  }
}
