package org.gpuacct.core.report;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Whether one GPU node's jobs get their figures. Its components, in snake case, are the JSON
 * fields.
 *
 * @param state in its scheduler's words; null, as are the next two, where no steward lists it
 * @param hookFired when its hook last left an event
 * @param gpuSeconds that its jobs of the period held
 * @param problem one of {@link Problem}; null if there is none
 * @param detail the problem's cause
 */
public record NodeStatus(
    @Nullable String cluster,
    String node,
    @Nullable String state,
    @Nullable Boolean takesJobs,
    @Nullable Integer gpusConfigured,
    @Nullable Integer gpusSeen,
    @Nullable Instant hookFired,
    @Nullable String agentVersion,
    @Nullable Instant agentHeard,
    double gpuSeconds,
    @Nullable Double measuredPct,
    @Nullable String problem,
    @Nullable String detail) {

  /** A node has the first that applies. */
  public enum Problem {
    NO_AGENT,
    SILENT,
    MISSING_GPUS,
    UNMEASURED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public boolean has(Problem kind) {
    return kind.word().equals(problem);
  }

  /** Such as "7 of 8". */
  public String gpus() {
    return Units.text(gpusSeen) + (gpusConfigured == null ? "" : " of " + gpusConfigured);
  }

  /** For a node whose hook is not known to have fired. */
  public String hookUnknown() {
    return agentVersion == null ? Units.UNKNOWN : "never";
  }
}
