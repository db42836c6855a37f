package org.gpuacct.cli.log;

import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.jspecify.annotations.Nullable;

/**
 * One line of a log: one GPU at one moment.
 *
 * @param gpu what tells its GPU from the others; empty where the log has no such column
 * @param values a sample with no length, which has all but the power
 */
record Row(
    int line,
    String gpu,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    Sample values,
    @Nullable Double watts) {
  long atMs() {
    return values.endMs();
  }

  /** Lets the row stand for the time that leads up to it. */
  Sample over(long spanMs) {
    Sample.Builder sample = Sample.over(atMs() - spanMs, atMs());
    Metric.ALL.forEach(metric -> sample.set(metric, values.get(metric)));
    return watts == null
        ? sample.build()
        : sample
            .set(Metric.ENERGY_MILLIJOULES, Math.round(watts * spanMs))
            .set(Metric.ENERGY_ESTIMATED, 1L)
            .build();
  }
}
