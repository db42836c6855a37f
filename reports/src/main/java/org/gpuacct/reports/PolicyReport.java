package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The policy as a caller may see it.
 *
 * @param tripped when the cap on actions stopped it, while it stays stopped
 * @param refusedConfiguration why the server goes by an earlier version of its file
 * @param deliveries those that have failed; for staff only
 * @param atRiskCount like the other counts, of all that there are, also past the limit
 */
public record PolicyReport(
    List<RuleRow> rules,
    int maxActionsPerHour,
    double maxSnoozeSeconds,
    @Nullable Instant tripped,
    @Nullable String refusedConfiguration,
    List<Risk> atRisk,
    List<Exemption> exemptions,
    List<PolicyEvent> log,
    List<Delivery> deliveries,
    int atRiskCount,
    int logCount,
    int deliveryCount) {

  /** A rule, and all of it in a sentence. */
  public record RuleRow(
      String name,
      double windowSeconds,
      double belowPct,
      String action,
      boolean enforce,
      String description) {}

  /**
   * A job that a rule finds idle.
   *
   * @param dueSeconds until the action, at the earliest; null if none is coming
   * @param confirmedBy the signals that agree with the utilization
   */
  public record Risk(
      String cluster,
      String job,
      int attempt,
      @Nullable String name,
      String user,
      String rule,
      int idleGpus,
      int gpuCount,
      double idleSeconds,
      String action,
      boolean enforced,
      @Nullable Double dueSeconds,
      String status,
      List<String> confirmedBy) {
    /** In words, with only the first of the other signals. */
    public String restsOn() {
      return confirmedBy.isEmpty() ? "utilization alone" : "utilization, " + confirmedBy.getFirst();
    }
  }

  /** A message that has not arrived. With no next try, it has been given up. */
  public record Delivery(
      Instant added,
      String channel,
      @Nullable String user,
      String subject,
      int tries,
      String error,
      @Nullable Instant nextTry) {}
}
