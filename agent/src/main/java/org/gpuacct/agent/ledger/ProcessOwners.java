package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.host.HostProcess;
import org.gpuacct.schedulers.NodeScheduler;
import org.jspecify.annotations.Nullable;

/** Whose the processes on the GPUs are. */
final class ProcessOwners {
  /** A process's job may not be known yet when it is first seen. */
  private static final long ASK_AGAIN_MS = 2_000;

  /** The driver tells of a process's last work after it has ended. */
  private static final long KEEP_MS = 30_000;

  record Owner(String user, long uid, @Nullable String job, String program, long askedMs) {}

  private final NodeScheduler scheduler;
  private final Map<Long, Owner> owners = new HashMap<>();
  private final Map<Long, Long> seenMs = new HashMap<>();

  ProcessOwners(NodeScheduler scheduler) {
    this.scheduler = scheduler;
  }

  @Nullable Owner of(long processId) {
    return owners.get(processId);
  }

  Set<Long> processesOf(Holding held) {
    return owners.entrySet().stream()
        .filter(process -> held.isJob(process.getValue().job()))
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  /** The scheduler is asked of those that are new, or in no job so far. */
  void identify(Collection<Long> ids, long nowMs) {
    ids.forEach(id -> seenMs.put(id, nowMs));
    seenMs.values().removeIf(ms -> nowMs - ms > KEEP_MS);
    owners.keySet().retainAll(seenMs.keySet());
    List<HostProcess> fresh = new ArrayList<>();
    for (long id : ids) {
      Owner known = owners.get(id);
      if (known == null
          || (known.job() == null && known.uid() != 0 && nowMs - known.askedMs() >= ASK_AGAIN_MS)) {
        HostProcess.of(id).ifPresent(fresh::add);
      }
    }
    Map<Long, String> jobs = fresh.isEmpty() ? Map.of() : scheduler.jobsOf(fresh);
    for (HostProcess process : fresh) {
      owners.put(
          process.id(),
          new Owner(process.user(), process.uid(), jobs.get(process.id()), process.name(), nowMs));
    }
  }

  /** Any job may have started these, through ssh or through a container's daemon as any user. */
  Set<Long> inNoJob() {
    return owners.entrySet().stream()
        .filter(process -> process.getValue().job() == null)
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }
}
