package org.gpuacct.protocol.format;

import static java.util.Objects.requireNonNullElse;

import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Queued;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Suspension;
import org.gpuacct.model.TimeRange;

/** How the model's records are written inside the formats that hold them. */
public final class Codecs {
  public static final Codec<String> TEXT =
      new Codec<>(1, (out, one) -> out.text(1, one), in -> in.text(1));

  static final Codec<Long> NUMBER =
      new Codec<>(1, (out, one) -> out.number(1, one), in -> in.number(1));

  static final Codec<byte[]> BYTES =
      new Codec<>(1, (out, one) -> out.bytes(1, one), in -> in.bytes(1));

  private static final Codec<TimeRange> RANGE =
      new Codec<>(
          2,
          (out, one) -> out.number(1, one.startMs()).number(2, one.endMs()),
          in -> new TimeRange(in.number(1), in.number(2)));

  private static final Codec<Gpu.Slice> SLICE =
      new Codec<>(
          2,
          (out, one) -> out.number(1, one.number()).real(2, one.share()),
          in -> new Gpu.Slice(in.integer(1), in.share(2)));

  public static final Codec<Gpu> GPU =
      new Codec<>(
          7,
          (out, one) ->
              out.text(1, one.uuid())
                  .text(2, one.model())
                  .number(3, one.index())
                  .optionalText(4, one.deviceFile())
                  .text(5, one.vendor())
                  .optional(6, SLICE, one.slice())
                  .optionalText(7, one.limitation()),
          in ->
              new Gpu(
                  in.text(1),
                  in.text(2),
                  in.integer(3),
                  in.optionalText(4),
                  in.text(5),
                  in.optional(6, SLICE),
                  in.optionalText(7)));

  public static final Codec<Portion> PORTION =
      new Codec<>(
          3,
          (out, one) -> out.real(1, one.share()).number(2, one.lane()).number(3, one.counted()),
          in -> new Portion(in.shareOrNone(1), in.integer(2), in.integer(3)));

  static final Codec<AttemptKey> KEY =
      new Codec<>(
          4,
          (out, one) ->
              out.text(1, one.cluster())
                  .text(2, one.rawId())
                  .optionalNumber(3, one.run())
                  .optionalNumber(4, one.submitMs()),
          in ->
              new AttemptKey(in.text(1), in.text(2), in.optionalInteger(3), in.optionalNumber(4)));

  public static final Codec<Attempt> ATTEMPT =
      new Codec<>(
          8,
          (out, one) ->
              out.record(1, KEY, one.key())
                  .text(2, one.label())
                  .optionalText(3, one.parent())
                  .text(4, one.user())
                  .optionalText(5, one.account())
                  .optionalText(6, one.partition())
                  .number(7, one.gpuCount())
                  .number(8, one.nodeCount()),
          in ->
              new Attempt(
                  in.record(1, KEY),
                  in.text(2),
                  in.optionalText(3),
                  in.text(4),
                  in.optionalText(5),
                  in.optionalText(6),
                  in.integer(7),
                  in.integer(8)));

  public static final Codec<Amendments> AMENDMENTS =
      new Codec<>(
          0,
          (out, one) ->
              out.number(1, one.revision()).list(2, RANGE, one.unused()).list(3, RANGE, one.away()),
          in -> new Amendments(in.integer(1), in.list(2, RANGE), in.list(3, RANGE)));

  public static final Codec<Allocation> ALLOCATION =
      new Codec<>(
          9,
          (out, one) ->
              out.record(1, ATTEMPT, one.attempt())
                  .text(2, one.node())
                  .text(3, one.slot())
                  .optional(4, GPU, one.gpu())
                  .number(5, one.startMs())
                  .number(6, one.countsFromMs())
                  .optionalNumber(7, one.endMs())
                  .flag(8, one.endObserved())
                  .record(9, PORTION, one.portion())
                  .optional(
                      10,
                      AMENDMENTS,
                      one.amendments().equals(Amendments.NONE) ? null : one.amendments()),
          in ->
              new Allocation(
                  in.record(1, ATTEMPT),
                  in.text(2),
                  in.text(3),
                  in.optional(4, GPU),
                  in.number(5),
                  in.number(6),
                  in.optionalNumber(7),
                  in.flag(8),
                  in.record(9, PORTION),
                  requireNonNullElse(in.optional(10, AMENDMENTS), Amendments.NONE)));

  private static final Codec<JobTraits> TRAITS =
      new Codec<>(
          6,
          (out, one) ->
              out.optionalText(1, one.qos())
                  .flag(2, one.isInteractive())
                  .number(3, one.cores())
                  .flag(4, one.canHold())
                  .flag(5, one.canRequeue())
                  .flag(6, one.canCancel())
                  .flag(7, !one.askedForGpus())
                  .flag(8, one.stopsWithSiblings())
                  .flag(9, one.isService()),
          in ->
              new JobTraits(
                  in.optionalText(1),
                  in.flag(2),
                  in.integer(3),
                  in.flag(4),
                  in.flag(5),
                  in.flag(6),
                  !in.flag(7),
                  in.flag(8),
                  in.flag(9)));

  private static final Codec<Suspension> SUSPENSION =
      new Codec<>(
          0,
          (out, one) ->
              out.number(1, one.totalMs())
                  .flag(2, one.includesEarlierRuns())
                  .list(3, RANGE, one.away()),
          in -> new Suspension(in.number(1), in.flag(2), in.list(3, RANGE)));

  private static final Codec<Queued> QUEUED =
      new Codec<>(
          0,
          (out, one) -> out.number(1, one.sinceMs()).flag(2, one.isSubmit()),
          in -> new Queued(in.number(1), in.flag(2)));

  static final Codec<JobFacts> FACTS =
      new Codec<>(
          7,
          (out, one) ->
              out.record(1, ATTEMPT, one.attempt())
                  .text(2, one.name())
                  .text(3, one.state().word())
                  .number(4, one.startMs())
                  .optionalNumber(5, one.endMs())
                  .flag(6, one.isFirm())
                  .optional(7, TRAITS, one.traits())
                  .list(8, TEXT, one.nodes())
                  .number(9, one.returnedGpuMs())
                  .optional(10, SUSPENSION, one.suspension())
                  .optionalNumber(11, one.exitCode())
                  .optional(12, QUEUED, one.queued()),
          in ->
              new JobFacts(
                  in.record(1, ATTEMPT),
                  in.text(2),
                  JobState.of(in.text(3)).orElse(JobState.ENDED),
                  in.number(4),
                  in.optionalNumber(5),
                  in.flag(6),
                  in.optional(7, TRAITS),
                  in.list(8, TEXT),
                  in.number(9),
                  in.optional(10, SUSPENSION),
                  in.optionalInteger(11),
                  in.optional(12, QUEUED)));

  static final Codec<Phase> PHASE =
      new Codec<>(
          0,
          (out, one) ->
              out.record(1, KEY, one.key())
                  .text(2, one.id())
                  .text(3, one.name())
                  .number(4, one.startMs())
                  .optionalNumber(5, one.endMs())
                  .list(6, TEXT, one.nodes()),
          in ->
              new Phase(
                  in.record(1, KEY),
                  in.text(2),
                  in.text(3),
                  in.number(4),
                  in.optionalNumber(5),
                  in.list(6, TEXT)));

  private static final Codec<SchedulerSyntax.GpuType> GPU_TYPE =
      new Codec<>(
          3,
          (out, one) -> out.text(1, one.name()).number(2, one.memoryBytes()).text(3, one.request()),
          in -> new SchedulerSyntax.GpuType(in.text(1), in.number(2), in.text(3)));

  public static final Codec<SchedulerSyntax> SYNTAX =
      new Codec<>(
          6,
          (out, one) ->
              out.text(1, one.gpus())
                  .text(2, one.cores())
                  .text(3, one.model())
                  .text(4, one.release())
                  .text(5, one.cancel())
                  .list(6, GPU_TYPE, one.slices())
                  .text(7, one.request()),
          in ->
              new SchedulerSyntax(
                  in.text(1),
                  in.text(2),
                  in.text(3),
                  in.text(4),
                  in.text(5),
                  in.list(6, GPU_TYPE),
                  in.text(7)));

  private Codecs() {}
}
