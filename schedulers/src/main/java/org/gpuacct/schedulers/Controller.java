package org.gpuacct.schedulers;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Summary;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.JobWarning;
import org.jspecify.annotations.Nullable;

/**
 * What the steward asks of a scheduler's controller. Calls may block for seconds, and throw a
 * {@link Failure} when it cannot be asked. Times are on the wall clock.
 */
public interface Controller {

  String cluster();

  /** The accounts and their managers, where the scheduler keeps such a list. */
  default List<AccountTree.Account> accounts() {
    return List.of();
  }

  /** Every node that has GPUs, whatever its state. */
  default List<SchedulerNode> gpuNodes() {
    return List.of();
  }

  default SchedulerSyntax phrases() {
    return SchedulerSyntax.NONE;
  }

  /** The GPU jobs that run now or have ended since a time, and the wanted ones in any case. */
  Findings survey(long sinceMs, List<AttemptKey> wanted);

  /** The steps of some runs, where the scheduler has such. */
  default List<Phase> steps(List<JobFacts> runs) {
    return List.of();
  }

  /** Writes a finished attempt's totals, unless nodes do. Returns false to be asked again. */
  default boolean writeSummary(AttemptKey key, Summary summary) {
    return true;
  }

  /** Writes the sum so far of all the attempts that have the same parent as this one. */
  default void writeParentsSummary(AttemptKey key, Summary summary) {}

  /**
   * What writes a line to a job's terminal and output, where {@link
   * NodeScheduler#isWarnedByController} says so.
   */
  default Optional<Consumer<JobWarning>> warner() {
    return Optional.empty();
  }

  /** Empty where jobs cannot be stopped. */
  default Optional<JobControl> control() {
    return Optional.empty();
  }

  /**
   * The result of a survey.
   *
   * @param missing why jobs that are over may be missing; null if none are
   */
  record Findings(List<JobFacts> facts, @Nullable String missing) {}
}
