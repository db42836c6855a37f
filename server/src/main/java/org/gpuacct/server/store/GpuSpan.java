package org.gpuacct.server.store;

/** A stretch of one GPU's time. */
public record GpuSpan(long gpuId, long startMs, long endMs) {
  static final Columns<GpuSpan> COLUMNS =
      new Columns<GpuSpan>()
          .number("gpu_id", GpuSpan::gpuId)
          .number("start_ms", GpuSpan::startMs)
          .number("end_ms", GpuSpan::endMs);
}
