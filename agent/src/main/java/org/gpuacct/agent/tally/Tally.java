package org.gpuacct.agent.tally;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Objects;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Codec;
import org.gpuacct.protocol.format.Codecs;
import org.gpuacct.protocol.format.StoredUsage;
import org.jspecify.annotations.Nullable;

/** The sum of one allocation's samples so far. */
record Tally(Allocation allocation, RunningSum sum) {

  private static final Codec<RunningSum> SUM =
      new Codec<>(
          3,
          (out, one) ->
              out.record(1, StoredUsage.CODEC, one.usage())
                  .number(2, one.untilMs())
                  .number(3, one.idleMs()),
          in -> new RunningSum(in.record(1, StoredUsage.CODEC), in.number(2), in.number(3)));

  static final Codec<Tally> CODEC =
      new Codec<>(
          2,
          (out, one) ->
              out.record(1, Codecs.ALLOCATION, one.allocation()).record(2, SUM, one.sum()),
          in -> new Tally(in.record(1, Codecs.ALLOCATION), in.record(2, SUM)));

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
}
