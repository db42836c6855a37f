package org.gpuacct.server.policy;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.model.Action;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Units;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.server.store.AttemptRow;
import org.jspecify.annotations.Nullable;

/**
 * One {@code [[policy]]}. docs/reference/configuration.md says what each part means.
 *
 * @param warningsMs how long before the action each comes, longest first
 * @param stopsUnrequested whether it also stops a job whose GPUs only came with its nodes
 * @param stopsServices whether it also stops a long-running service
 * @param text the site's own, for the mails
 */
public record Rule(
    String name,
    long windowMs,
    boolean isFromStart,
    double belowPct,
    Quorum idleGpus,
    long graceMs,
    Reach reach,
    List<Long> warningsMs,
    Action action,
    boolean cancelsOthers,
    boolean stopsUnrequested,
    boolean stopsServices,
    boolean ownerMayRelease,
    boolean isEnforced,
    String text) {

  /** How many of a job's GPUs must be idle: a count or, where that is 0, a share. */
  public record Quorum(int count, int pct) {
    public static final Quorum ALL = new Quorum(0, 100);

    int of(int gpus) {
      return Math.max(1, count > 0 ? count : Math.ceilDiv(gpus * pct, 100));
    }
  }

  /** The jobs that a rule is for. An empty list sets no limit. */
  public record Reach(
      List<String> clusters,
      List<String> partitions,
      List<String> qos,
      List<String> accounts,
      int leastGpus,
      int mostGpus,
      @Nullable Boolean isInteractive) {
    public static final Reach ALL =
        new Reach(List.of(), List.of(), List.of(), List.of(), 1, Integer.MAX_VALUE, null);

    boolean covers(AttemptRow job, int gpus) {
      return has(clusters, job.cluster())
          && has(partitions, job.partitionName())
          && has(qos, job.traits().qos())
          && has(accounts, job.account())
          && gpus >= leastGpus
          && gpus <= mostGpus
          && (isInteractive == null || isInteractive == job.traits().isInteractive());
    }

    private static boolean has(List<String> names, @Nullable String name) {
      return names.isEmpty() || names.stream().anyMatch(one -> one.equalsIgnoreCase(name));
    }

    private String describe() {
      return (isInteractive == null ? "" : isInteractive ? "interactive " : "batch ")
          + "jobs"
          + part(" on ", clusters)
          + part(" in partition ", partitions)
          + part(" with QOS ", qos)
          + part(" of account ", accounts)
          + (leastGpus > 1 ? " from " + leastGpus + " GPUs" : "")
          + (mostGpus < Integer.MAX_VALUE ? " up to " + Units.count(mostGpus, "GPU") : "");
    }

    private static String part(String label, List<String> names) {
      return names.isEmpty() ? "" : label + String.join(" or ", names);
    }
  }

  /** A job is never forced into a rerun, and one that could have one is not cancelled instead. */
  Action actionOn(JobTraits job) {
    if (whySpared(job).isPresent()) {
      return Action.NOTIFY;
    }
    if (job.allows(action)) {
      return action;
    }
    return cancelsOthers && job.canCancel() && !job.canRequeue() ? Action.CANCEL : Action.NOTIFY;
  }

  /** Why it only notifies a job that it could stop, if it does. */
  Optional<String> whySpared(JobTraits job) {
    if (job.isService() && !stopsServices) {
      return Optional.of("it is a service");
    }
    return Optional.of("it asked for no GPU, and got them with its nodes")
        .filter(_ -> !job.askedForGpus() && !stopsUnrequested);
  }

  PolicyReport.RuleRow row() {
    String gpus =
        idleGpus.count() > 0
            ? Units.count(idleGpus.count(), "GPU")
            : idleGpus.pct() == 100 ? "all GPUs" : idleGpus.pct() + "% of their GPUs";
    String description =
        action.word()
            + " "
            + reach.describe()
            + " with "
            + gpus
            + " below "
            + Units.number(belowPct)
            + "% for "
            + (isFromStart ? "their first " : "")
            + Units.span(windowMs / 1e3)
            + (graceMs > 0 ? ", after a grace of " + Units.span(graceMs / 1e3) : "")
            + (warningsMs.isEmpty()
                ? ""
                : warningsMs.stream()
                    .map(ms -> Units.span(ms / 1e3))
                    .collect(Collectors.joining(" and ", "; warn ", " before")))
            + (action == Action.HOLD || action == Action.REQUEUE
                ? "; " + (cancelsOthers ? "cancel" : "only notify") + " those that cannot be rerun"
                : "")
            + (stopsUnrequested && action != Action.NOTIFY
                ? "; also those that asked for no GPU"
                : "")
            + (stopsServices && action != Action.NOTIFY ? "; also services" : "");
    return new PolicyReport.RuleRow(
        name, windowMs / 1e3, belowPct, action.word(), isEnforced, description);
  }
}
