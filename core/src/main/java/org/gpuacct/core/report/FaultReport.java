package org.gpuacct.core.report;

import java.time.Instant;
import java.util.List;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.GpuFault;
import org.jspecify.annotations.Nullable;

/** A fault of a GPU. Its components, in snake case, are the JSON fields. */
public record FaultReport(
    Instant time,
    Instant until,
    String node,
    @Nullable Integer index,
    @Nullable Integer slice,
    @Nullable String uuid,
    String kind,
    @Nullable Long code,
    boolean hardware,
    String text) {

  /** A job's report has its first so many. */
  public static final int MAX_PER_JOB = 100;

  public static FaultReport of(String node, GpuFault fault) {
    Gpu gpu = fault.gpu();
    return new FaultReport(
        Units.toSecond(fault.atMs()),
        Units.toSecond(fault.untilMs()),
        node,
        gpu == null ? null : Integer.valueOf(gpu.index()),
        gpu == null ? null : gpu.sliceNumber(),
        gpu == null ? null : gpu.uuid(),
        fault.kind().word(),
        fault.code(),
        fault.isHardware(),
        fault.text());
  }

  /** With the jobs that held the GPU then, as staff see it. */
  public record Hit(FaultReport fault, List<String> jobs, @Nullable String cluster) {}
}
