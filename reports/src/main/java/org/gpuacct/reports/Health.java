package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.gpuacct.model.Rounding;
import org.jspecify.annotations.Nullable;

/** When the server last heard each agent and each steward. */
public record Health(List<OfAgent> agents, List<OfSteward> stewards) {
  /**
   * One node's.
   *
   * @param clockErrorSeconds how far its clock is ahead of the server's
   * @param spoolBytes as last told, plus what it has gathered since if it is silent
   */
  public record OfAgent(
      @Nullable String cluster,
      String node,
      boolean silent,
      Instant heard,
      double clockErrorSeconds,
      @Nullable Long spoolBytes,
      @Nullable Long spoolLimitBytes) {
    public @Nullable Double spoolPct() {
      return spoolBytes == null || spoolLimitBytes == null
          ? null
          : Rounding.percent(spoolBytes, spoolLimitBytes);
    }
  }

  /** One cluster's. */
  public record OfSteward(String cluster, boolean silent, @Nullable Instant heard) {}
}
