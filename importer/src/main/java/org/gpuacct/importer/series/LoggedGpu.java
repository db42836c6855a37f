package org.gpuacct.importer.series;

import org.gpuacct.reports.HeldGpu;
import org.jspecify.annotations.Nullable;

/**
 * One GPU of a log, with its rows. What the log does not say is null.
 *
 * @param job the attempt that gpuacct's own samples name
 */
public record LoggedGpu(
    @Nullable Job job,
    @Nullable String node,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    HeldGpu.Part part,
    SortedRows rows) {
  /** As it is named in saved samples. The record tells apart jobs that have had one id. */
  public record Job(
      String id,
      int attempt,
      @Nullable String user,
      @Nullable String account,
      @Nullable String cluster,
      @Nullable String record) {}

  public LoggedGpu with(@Nullable String itsNode, @Nullable Integer itsIndex, SortedRows itsRows) {
    return new LoggedGpu(job, itsNode, itsIndex, uuid, model, part, itsRows);
  }
}
