package org.gpuacct.agent.tally;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.Words;

/** The sum of one allocation's samples so far. */
record Tally(Allocation allocation, Usage usage, long untilMs, long idleMs) {
  private static final long IDLE_BELOW_PERMILLE = 10;

  /** The job may have worked in a gap, so a long one ends an idle spell. */
  private static final long LONGEST_IDLE_GAP_MS = 60_000;

  static Tally of(Allocation allocation) {
    return new Tally(allocation, Usage.NONE, allocation.startMs(), 0);
  }

  /** Whether a message is about this allocation, and not a later one under the same id. */
  boolean isOf(Allocation told) {
    return isOfSameAttempt(told)
        && allocation.slot().equals(told.slot())
        && (allocation.endMs() == null
            || told.startMs() <= allocation.startMs()
            || told.startMs() < allocation.endMs());
  }

  boolean isOfSameAttempt(Allocation other) {
    return allocation.node().equals(other.node())
        && allocation.attempt().key().agreesWith(other.attempt().key());
  }

  Tally with(Allocation told) {
    return new Tally(told, usage, untilMs, idleMs);
  }

  /** Adds what lies inside the allocation and has not been added yet. */
  Tally plus(List<Sample> samples) {
    Tally sum = this;
    long fromMs = Math.max(untilMs, allocation.countsFromMs());
    for (Sample sample :
        Sample.within(samples, fromMs, requireNonNullElse(allocation.endMs(), Long.MAX_VALUE))) {
      sum = sum.plus(sample);
    }
    return sum;
  }

  /** The idle spell that lasts up to a time. */
  long idleMsAt(long timeMs) {
    return timeMs - untilMs > LONGEST_IDLE_GAP_MS ? 0 : idleMs;
  }

  private Tally plus(Sample sample) {
    boolean isIdle =
        sample.measuredMs() > 0
            && sample.getOrZero(Metric.UTILIZATION_PERMILLE) < IDLE_BELOW_PERMILLE;
    return new Tally(
        allocation,
        usage.plus(Usage.of(sample)),
        sample.endMs(),
        isIdle ? idleMsAt(sample.startMs()) + sample.measuredMs() : 0);
  }

  static void write(Encoder out, Tally tally) {
    Words.writeAllocation(out, tally.allocation);
    Words.writeUsage(out, tally.usage);
    out.number(tally.untilMs).number(tally.idleMs);
  }

  static Tally read(Decoder in) {
    return new Tally(Words.readAllocation(in), Words.readUsage(in), in.number(), in.number());
  }
}
