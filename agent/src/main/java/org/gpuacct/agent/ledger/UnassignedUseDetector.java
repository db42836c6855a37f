package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.host.Leases;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.UnassignedUse;
import org.jspecify.annotations.Nullable;

/** Finds the processes that run on a GPU which their job, or their user, does not hold. */
final class UnassignedUseDetector {
  private static final long SHORTEST_MS = 2_000;

  /** A scheduler may not list a job in its first seconds. */
  private static final long LISTED_AFTER_MS = 10_000;

  private record Use(Gpu gpu, String user, @Nullable String job) {}

  /** A job that is unknown may have picked its GPU, and so have a right to it. */
  private record Suspect(String program, boolean isOfUnknownJob, boolean belongs) {}

  private final ProcessOwners owners;
  private final Map<Use, Long> sinceMs = new HashMap<>();
  private boolean hasMetUnknownJob;

  UnassignedUseDetector(ProcessOwners owners) {
    this.owners = owners;
  }

  /** Whether the last look met a job on a GPU that the ledger may not have heard of yet. */
  boolean hasMetUnknownJob() {
    return hasMetUnknownJob;
  }

  /**
   * Only what lasts from one look to a later one counts, since a job's processes and its events do
   * not come and go at quite the same moment.
   *
   * @param checkedMs when the holdings were last compared with the scheduler's
   */
  List<UnassignedUse> look(
      Map<Gpu, List<Long>> processes,
      List<Holding> holdings,
      String node,
      long nowMs,
      long checkedMs) {
    Map<Use, Suspect> visits = new HashMap<>();
    processes.forEach(
        (gpu, ids) -> {
          for (long id : ids) {
            ProcessOwners.Owner owner = owners.of(id);
            if (owner != null) {
              visits.computeIfAbsent(
                  new Use(gpu, owner.user(), owner.job()), _ -> suspect(owner, gpu, holdings));
            }
          }
        });
    sinceMs
        .keySet()
        .removeIf(visit -> processes.containsKey(visit.gpu()) && !visits.containsKey(visit));

    hasMetUnknownJob = false;
    List<UnassignedUse> uses = new ArrayList<>();
    for (Map.Entry<Use, Suspect> entry : visits.entrySet()) {
      Use visit = entry.getKey();
      long startMs = sinceMs.computeIfAbsent(visit, _ -> nowMs);
      boolean isUnknown = entry.getValue().isOfUnknownJob();
      hasMetUnknownJob |= isUnknown && checkedMs < startMs + LISTED_AFTER_MS;
      if (!(isUnknown && checkedMs < startMs)
          && nowMs - startMs >= SHORTEST_MS
          && !entry.getValue().belongs()) {
        uses.add(
            new UnassignedUse(
                node,
                visit.gpu(),
                visit.user(),
                visit.job(),
                entry.getValue().program(),
                startMs,
                nowMs));
      }
    }
    return uses;
  }

  private static @Nullable Suspect suspect(
      ProcessOwners.Owner owner, Gpu gpu, List<Holding> holdings) {
    boolean isUnknown =
        owner.job() != null && holdings.stream().noneMatch(held -> held.isJob(owner.job()));
    boolean belongs = belongs(owner, gpu, holdings);
    return isUnknown || !belongs ? new Suspect(owner.program(), isUnknown, belongs) : null;
  }

  private static boolean belongs(ProcessOwners.Owner owner, Gpu gpu, List<Holding> holdings) {
    List<Holding> holders = holdings.stream().filter(held -> held.has(gpu)).toList();
    String job = owner.job();
    boolean holds =
        job == null
            // Root's own processes are the site's: a health check, or the MPS server.
            ? owner.uid() == 0
                || holders.stream().anyMatch(held -> held.attempt().user().equals(owner.user()))
            : holdings.stream()
                .anyMatch(
                    held ->
                        held.isJob(job)
                            && (held.has(gpu) || (holders.isEmpty() && held.hasUnknownGpu())));
    return holds
        || (holders.isEmpty()
            && Leases.all().stream()
                .anyMatch(
                    lease ->
                        gpu.uuid().startsWith(lease.uuid()) && lease.user().equals(owner.user())));
  }
}
