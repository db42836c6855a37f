package org.gpuacct.agent.tally;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Objects;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.RunningSum;
import org.gpuacct.core.Sample;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.Words;
import org.jspecify.annotations.Nullable;

/** The sum of one allocation's samples so far. */
record Tally(Allocation allocation, RunningSum sum) {
  static Tally of(Allocation allocation) {
    return new Tally(
        allocation,
        RunningSum.from(allocation.startMs())
            .plus(allocation.amendments().idleSamples(allocation.startMs(), Long.MAX_VALUE)));
  }

  long untilMs() {
    return sum.untilMs();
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

  /** On another card, its sum starts again. */
  Tally with(Allocation told) {
    return Objects.equals(uuid(allocation), uuid(told)) ? new Tally(told, sum) : of(told);
  }

  private static @Nullable String uuid(Allocation allocation) {
    return allocation.gpu() == null ? null : allocation.gpu().uuid();
  }

  /** Adds what lies inside the allocation and has not been added yet. */
  Tally plus(List<Sample> samples) {
    long fromMs = Math.max(sum.untilMs(), allocation.countsFromMs());
    return new Tally(
        allocation,
        sum.plus(
            allocation
                .amendments()
                .kept(samples, fromMs, requireNonNullElse(allocation.endMs(), Long.MAX_VALUE))));
  }

  static void write(Encoder out, Tally tally) {
    Words.writeAllocation(out, tally.allocation);
    Words.writeUsage(out, tally.sum.usage());
    out.number(tally.sum.untilMs()).number(tally.sum.idleMs());
  }

  static Tally read(Decoder in, int version) {
    return new Tally(
        Words.readAllocation(in, version),
        new RunningSum(Words.readUsage(in), in.number(), in.number()));
  }
}
