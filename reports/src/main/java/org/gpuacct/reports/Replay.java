package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What rules would have done in the past, for some of the jobs.
 *
 * @param jobsWithoutSamples those imported without any, or whose samples have expired
 * @param next where to go on; null after the last job
 */
public record Replay(
    List<PolicyReport.RuleRow> rules,
    int jobs,
    int jobsWithoutSamples,
    List<Hit> hits,
    boolean simulated,
    @Nullable Long next) {

  /**
   * One rule's first action on an attempt.
   *
   * @param wonGpuSeconds the time held after it, if the action stops the job
   * @param busyAgain when a GPU that was idle then worked again, if one did
   */
  public record Hit(
      String rule,
      String cluster,
      String job,
      int attempt,
      @Nullable String name,
      String user,
      int gpuCount,
      Instant time,
      String action,
      double wonGpuSeconds,
      @Nullable Instant busyAgain,
      double laterBusyGpuSeconds,
      boolean imported) {}
}
