package org.gpuacct.schedulers;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.gpuacct.host.HostProcess;
import org.jspecify.annotations.Nullable;

/** Tells a process's job by its ancestors. */
public final class ProcessAncestry {
  private ProcessAncestry() {}

  /** Asks of each process, and then of its ancestors, until one is known to be a job's. */
  public static Map<Long, String> jobsOf(
      List<HostProcess> processes, Function<HostProcess, @Nullable String> jobOf) {
    Map<Long, String> jobs = new HashMap<>();
    for (HostProcess process : processes) {
      for (HostProcess ancestor : process.lineage()) {
        String job = jobOf.apply(ancestor);
        if (job != null) {
          jobs.put(process.id(), job);
          break;
        }
      }
    }
    return jobs;
  }
}
