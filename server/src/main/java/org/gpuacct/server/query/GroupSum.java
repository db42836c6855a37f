package org.gpuacct.server.query;

import org.gpuacct.model.Metric;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;

/**
 * What some attempts did inside a period.
 *
 * @param schedulerMs the GPU time by the scheduler's own records
 * @param schedulerMeasuredMs the measured time of the attempts that have such a record
 */
record GroupSum(int jobs, long heldMs, Usage usage, long schedulerMs, long schedulerMeasuredMs) {
  static final GroupSum NONE = new GroupSum(0, 0, Usage.NONE, 0, 0);

  GroupSum plus(GroupSum other) {
    return new GroupSum(
        jobs + other.jobs,
        heldMs + other.heldMs,
        usage.plus(other.usage),
        schedulerMs + other.schedulerMs,
        schedulerMeasuredMs + other.schedulerMeasuredMs);
  }

  GroupSum withJobs(int count) {
    return new GroupSum(count, heldMs, usage, schedulerMs, schedulerMeasuredMs);
  }

  /** Of the usage, only what reports show is kept. Most times repeat the held time. */
  Encoder write(Encoder out) {
    return out.number(jobs)
        .number(heldMs)
        .number(heldMs - schedulerMs)
        .number(heldMs - usage.measuredMs())
        .number(usage.measuredMs() - schedulerMeasuredMs)
        .number(usage.usedUs())
        .number(1000 * usage.measuredMs() - usage.usedUs() - usage.idleUs())
        .number(heldMs - usage.energyMeasuredMs())
        .number(usage.sum(Metric.ENERGY_MILLIJOULES))
        .optionalNumber(usage.memoryPeakBytes())
        .number(usage.stalledMs())
        .number(usage.suspendedMs());
  }

  /** Version 1 of a roll-up has no stalled or suspended time. */
  static GroupSum read(Decoder in, int version) {
    int jobs = in.integer();
    long heldMs = in.number();
    long schedulerMs = heldMs - in.number();
    long measuredMs = heldMs - in.number();
    long schedulerMeasuredMs = measuredMs - in.number();
    long usedUs = in.number();
    long idleUs = 1000 * measuredMs - usedUs - in.number();
    long energyMs = heldMs - in.number();
    long millijoules = in.number();
    return new GroupSum(
        jobs,
        heldMs,
        Usage.ofBusyAndEnergy(
                measuredMs, usedUs, idleUs, energyMs, millijoules, in.optionalNumber())
            .withStalled(version < 2 ? 0 : in.number())
            .withSuspended(0, version < 2 ? 0 : in.number()),
        schedulerMs,
        schedulerMeasuredMs);
  }
}
