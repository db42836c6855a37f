package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Amendments;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.GpuFault;
import org.gpuacct.core.HostSample;
import org.gpuacct.core.HostUsage;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.JobTraits;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.Portion;
import org.gpuacct.core.Spell;
import org.gpuacct.core.Suspension;
import org.gpuacct.core.UnassignedUse;
import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/** How the shared words are written inside the formats that hold them. */
public final class Words {
  private Words() {}

  public static void writeGpu(Encoder out, Gpu gpu) {
    out.text(gpu.uuid()).text(gpu.model()).number(gpu.index()).optionalText(gpu.deviceFile());
    out.text(gpu.vendor()).flag(gpu.slice() != null);
    if (gpu.slice() != null) {
      out.number(gpu.slice().number()).real(gpu.slice().share());
    }
    out.optionalText(gpu.limitation());
  }

  public static Gpu readGpu(Decoder in) {
    return new Gpu(
        in.text(),
        in.text(),
        in.integer(),
        in.optionalText(),
        in.text(),
        in.flag() ? new Gpu.Slice(in.integer(), in.share()) : null,
        in.optionalText());
  }

  public static void writePortion(Encoder out, Portion portion) {
    out.real(portion.share()).number(portion.lane()).number(portion.counted());
  }

  public static Portion readPortion(Decoder in) {
    return new Portion(in.share(), in.integer(), in.integer());
  }

  static void writeFault(Encoder out, GpuFault fault) {
    writeOptionalGpu(out, fault.gpu());
    out.number(fault.atMs())
        .number(fault.untilMs())
        .text(fault.kind().name())
        .optionalNumber(fault.code());
    out.flag(fault.isHardware()).text(fault.text());
  }

  static GpuFault readFault(Decoder in) {
    return new GpuFault(
        readOptionalGpu(in),
        in.number(),
        in.number(),
        in.word(GpuFault.Kind.class),
        in.optionalNumber(),
        in.flag(),
        in.text());
  }

  public static void writeOptionalGpu(Encoder out, @Nullable Gpu gpu) {
    out.flag(gpu != null);
    if (gpu != null) {
      writeGpu(out, gpu);
    }
  }

  public static @Nullable Gpu readOptionalGpu(Decoder in) {
    return in.flag() ? readGpu(in) : null;
  }

  static void writeKey(Encoder out, AttemptKey key) {
    out.text(key.cluster())
        .text(key.rawId())
        .optionalNumber(key.run())
        .optionalNumber(key.submitMs());
  }

  static AttemptKey readKey(Decoder in) {
    return new AttemptKey(in.text(), in.text(), in.optionalInteger(), in.optionalNumber());
  }

  public static void writeAttempt(Encoder out, Attempt attempt) {
    writeKey(out, attempt.key());
    out.text(attempt.label()).optionalText(attempt.parent()).text(attempt.user());
    out.optionalText(attempt.account()).optionalText(attempt.partition());
    out.number(attempt.gpuCount()).number(attempt.nodeCount());
  }

  public static Attempt readAttempt(Decoder in) {
    return new Attempt(
        readKey(in),
        in.text(),
        in.optionalText(),
        in.text(),
        in.optionalText(),
        in.optionalText(),
        in.integer(),
        in.integer());
  }

  public static void writeAllocation(Encoder out, Allocation allocation) {
    writeAttempt(out, allocation.attempt());
    out.text(allocation.node()).text(allocation.slot());
    writeOptionalGpu(out, allocation.gpu());
    out.number(allocation.startMs())
        .number(allocation.countsFromMs())
        .optionalNumber(allocation.endMs())
        .flag(allocation.endObserved());
    writePortion(out, allocation.portion());
    writeAmendments(out, allocation.amendments());
  }

  public static void writeAmendments(Encoder out, Amendments amendments) {
    out.number(amendments.revision())
        .list(amendments.unused(), Words::writeSpell)
        .list(amendments.away(), Words::writeSpell);
  }

  /** Version 1 of the formats that hold allocations has none. */
  public static Amendments readAmendments(Decoder in, int version) {
    return version < 2
        ? Amendments.NONE
        : new Amendments(in.integer(), in.list(Words::readSpell), in.list(Words::readSpell));
  }

  private static void writeSpell(Encoder out, Spell spell) {
    out.number(spell.startMs()).number(spell.endMs());
  }

  private static Spell readSpell(Decoder in) {
    return new Spell(in.number(), in.number());
  }

  public static Allocation readAllocation(Decoder in, int version) {
    return new Allocation(
        readAttempt(in),
        in.text(),
        in.text(),
        readOptionalGpu(in),
        in.number(),
        in.number(),
        in.optionalNumber(),
        in.flag(),
        readPortion(in),
        readAmendments(in, version));
  }

  static void writeFacts(Encoder out, JobFacts facts) {
    writeAttempt(out, facts.attempt());
    out.text(facts.name())
        .text(facts.state().word())
        .number(facts.startMs())
        .optionalNumber(facts.endMs())
        .flag(facts.isFirm());
    JobTraits traits = facts.traits();
    out.flag(traits != null);
    if (traits != null) {
      out.optionalText(traits.qos()).flag(traits.isInteractive()).number(traits.cores());
      out.flag(traits.canHold()).flag(traits.canRequeue()).flag(traits.canCancel());
      out.flag(traits.askedForGpus());
    }
    out.list(facts.nodes(), Encoder::text).number(facts.returnedGpuMs());
    Suspension suspension = facts.suspension();
    out.flag(suspension != null);
    if (suspension != null) {
      out.number(suspension.totalMs())
          .flag(suspension.includesEarlierRuns())
          .list(suspension.away(), Words::writeSpell);
    }
  }

  /** Takes the version of the format that holds them. */
  static JobFacts readFacts(Decoder in, int version) {
    return new JobFacts(
        readAttempt(in),
        in.text(),
        JobState.of(in.text()).orElse(JobState.ENDED),
        in.number(),
        in.optionalNumber(),
        in.flag(),
        in.flag()
            ? new JobTraits(
                in.optionalText(),
                in.flag(),
                in.integer(),
                in.flag(),
                in.flag(),
                in.flag(),
                version < 2 || in.flag())
            : null,
        version < 2 ? List.of() : in.list(Decoder::text),
        version < 2 ? 0 : in.number(),
        version >= 2 && in.flag()
            ? new Suspension(in.number(), in.flag(), in.list(Words::readSpell))
            : null);
  }

  /** Without the stalled time, which no scheduler's record has. */
  public static void writeUsage(Encoder out, Usage usage) {
    out.number(usage.measuredMs()).number(usage.busyUs());
    out.number(usage.bandwidthMeasuredMs()).number(usage.bandwidthBusyUs());
    out.number(usage.smMeasuredMs()).number(usage.smBusyUs());
    out.number(usage.tensorMeasuredMs()).number(usage.tensorBusyUs());
    out.number(usage.usedUs()).number(usage.idleUs()).number(usage.undividedMs());
    out.number(usage.energyMeasuredMs()).number(usage.energyEstimatedMs());
    out.number(usage.energyMillijoules())
        .number(usage.droppedReadings())
        .number(usage.throttledMs());
    out.optionalNumber(usage.memoryPeakBytes()).optionalNumber(usage.memoryTotalBytes());
    out.optionalNumber(usage.temperaturePeakCelsius());
  }

  public static Usage readUsage(Decoder in) {
    return new Usage(
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.optionalNumber(),
        in.optionalNumber(),
        in.optionalNumber(),
        0,
        0);
  }

  static void writeUnassigned(Encoder out, UnassignedUse use) {
    writeGpu(out.text(use.node()), use.gpu());
    out.text(use.user())
        .optionalText(use.job())
        .text(use.program())
        .number(use.startMs())
        .number(use.endMs());
  }

  static UnassignedUse readUnassigned(Decoder in) {
    return new UnassignedUse(
        in.text(), readGpu(in), in.text(), in.optionalText(), in.text(), in.number(), in.number());
  }

  static void writeHostSample(Encoder out, HostSample sample) {
    writeKey(out, sample.key());
    HostUsage usage = sample.usage();
    out.text(sample.node()).number(sample.endMs()).number(usage.measuredMs()).number(usage.cpuMs());
    out.number(usage.cores()).number(usage.memoryPeakBytes()).flag(usage.isMemorySummed());
  }

  static HostSample readHostSample(Decoder in) {
    return new HostSample(
        readKey(in),
        in.text(),
        in.number(),
        new HostUsage(in.number(), in.number(), in.integer(), in.number(), in.flag()));
  }

  public static void writePhrases(Encoder out, Phrasebook phrases) {
    out.text(phrases.gpus())
        .text(phrases.cores())
        .text(phrases.model())
        .text(phrases.release())
        .text(phrases.cancel());
    out.list(
        phrases.slices(),
        (one, type) -> one.text(type.name()).number(type.memoryBytes()).text(type.request()));
  }

  public static Phrasebook readPhrases(Decoder in) {
    return new Phrasebook(
        in.text(),
        in.text(),
        in.text(),
        in.text(),
        in.text(),
        in.list(one -> new Phrasebook.GpuType(one.text(), one.number(), one.text())));
  }
}
