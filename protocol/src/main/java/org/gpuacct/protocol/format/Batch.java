package org.gpuacct.protocol.format;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Sample;
import org.gpuacct.model.UnassignedUse;

/** What a node has to tell. The server takes each key, a spool id and a sequence number, once. */
public record Batch(
    String spoolId,
    long sequence,
    List<Series> series,
    List<Allocation> allocations,
    List<UnassignedUse> unassigned,
    List<AdminNotice> notices,
    List<HostSample> hosts,
    List<GpuFault> faults,
    List<Mark> marks) {
  private static final Codec<UnassignedUse> UNASSIGNED =
      new Codec<>(
          7,
          (out, one) ->
              out.text(1, one.node())
                  .record(2, Codecs.GPU, one.gpu())
                  .text(3, one.user())
                  .optionalText(4, one.job())
                  .text(5, one.program())
                  .number(6, one.startMs())
                  .number(7, one.endMs()),
          in ->
              new UnassignedUse(
                  in.text(1),
                  in.record(2, Codecs.GPU),
                  in.text(3),
                  in.optionalText(4),
                  in.text(5),
                  in.number(6),
                  in.number(7)));

  private static final Codec<AdminNotice> NOTICE =
      new Codec<>(
          2,
          (out, one) -> out.text(1, one.subject()).text(2, one.text()),
          in -> new AdminNotice(in.text(1), in.text(2)));

  private static final Codec<HostUsage> HOST_USAGE =
      new Codec<>(
          5,
          (out, one) ->
              out.number(1, one.measuredMs())
                  .number(2, one.cpuMs())
                  .number(3, one.cores())
                  .number(4, one.memoryPeakBytes())
                  .flag(5, one.isMemorySummed()),
          in -> new HostUsage(in.number(1), in.number(2), in.integer(3), in.number(4), in.flag(5)));

  private static final Codec<HostSample> HOST =
      new Codec<>(
          4,
          (out, one) ->
              out.record(1, Codecs.KEY, one.key())
                  .text(2, one.node())
                  .number(3, one.endMs())
                  .record(4, HOST_USAGE, one.usage()),
          in ->
              new HostSample(
                  in.record(1, Codecs.KEY), in.text(2), in.number(3), in.record(4, HOST_USAGE)));

  private static final Codec<GpuFault> FAULT =
      new Codec<>(
          7,
          (out, one) ->
              out.optional(1, Codecs.GPU, one.gpu())
                  .number(2, one.atMs())
                  .number(3, one.untilMs())
                  .text(4, one.kind().name())
                  .optionalNumber(5, one.code())
                  .flag(6, one.isHardware())
                  .text(7, one.text()),
          in ->
              new GpuFault(
                  in.optional(1, Codecs.GPU),
                  in.number(2),
                  in.number(3),
                  in.word(4, GpuFault.Kind.class),
                  in.optionalNumber(5),
                  in.flag(6),
                  in.text(7)));

  private static final Codec<Mark> MARK =
      new Codec<>(
          0,
          (out, one) -> out.text(1, one.node()).record(2, Codecs.PHASE, one.phase()),
          in -> new Mark(in.text(1), in.record(2, Codecs.PHASE)));

  /** One that a job has set on a node. */
  public record Mark(String node, Phase phase) {}

  /** One GPU's samples, or those of one of its lanes, in order of time. */
  public record Series(Gpu gpu, int lane, List<Sample> samples) {
    public Series(Gpu gpu, List<Sample> samples) {
      this(gpu, 0, samples);
    }
  }

  public Batch(String spoolId, long sequence, List<Series> series, List<Allocation> allocations) {
    this(
        spoolId,
        sequence,
        series,
        allocations,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }

  /** This and the next ones have no key until the spool gives them one. */
  public static Batch ofSamples(List<Series> series, List<GpuFault> faults) {
    return new Batch("", 0, series, List.of(), List.of(), List.of(), List.of(), faults, List.of());
  }

  public static Batch ofAllocations(List<Allocation> allocations) {
    return new Batch("", 0, List.of(), allocations);
  }

  public static Batch ofReports(List<UnassignedUse> unassigned, List<AdminNotice> notices) {
    return new Batch(
        "", 0, List.of(), List.of(), unassigned, notices, List.of(), List.of(), List.of());
  }

  public static Batch ofHosts(List<HostSample> hosts) {
    return new Batch(
        "", 0, List.of(), List.of(), List.of(), List.of(), hosts, List.of(), List.of());
  }

  public static Batch ofMarks(List<Mark> marks) {
    return new Batch(
        "", 0, List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), marks);
  }

  public Batch keyed(String id, long number) {
    return new Batch(id, number, series, allocations, unassigned, notices, hosts, faults, marks);
  }

  public Batch withoutSamples() {
    return new Batch(
        spoolId, sequence, List.of(), allocations, unassigned, notices, List.of(), faults, marks);
  }

  public boolean isEmpty() {
    return series.isEmpty()
        && allocations.isEmpty()
        && unassigned.isEmpty()
        && notices.isEmpty()
        && hosts.isEmpty()
        && faults.isEmpty()
        && marks.isEmpty();
  }

  public byte[] encode() {
    return codec(new AtomicLong()).encode(this);
  }

  public static Batch decode(byte[] bytes) {
    return decode(bytes, new AtomicLong());
  }

  /**
   * Counts the samples of all that came in one request, since a few bytes can unpack to thousands.
   */
  public static Batch decode(byte[] bytes, AtomicLong count) {
    return codec(count).decode("batch", bytes);
  }

  private static Codec<Batch> codec(AtomicLong count) {
    Codec<Series> series =
        new Codec<>(
            3,
            (out, one) ->
                out.record(1, Codecs.GPU, one.gpu())
                    .number(2, one.lane())
                    .bytes(3, Chunk.encode(one.samples())),
            in ->
                new Series(
                    in.record(1, Codecs.GPU), in.integer(2), Chunk.decode(in.bytes(3), count)));
    return new Codec<>(
        8,
        (out, one) ->
            out.text(1, one.spoolId())
                .number(2, one.sequence())
                .list(3, series, one.series())
                .list(4, Codecs.ALLOCATION, one.allocations())
                .list(5, UNASSIGNED, one.unassigned())
                .list(6, NOTICE, one.notices())
                .list(7, HOST, one.hosts())
                .list(8, FAULT, one.faults())
                .list(9, MARK, one.marks()),
        in ->
            new Batch(
                in.text(1),
                in.number(2),
                in.list(3, series),
                in.list(4, Codecs.ALLOCATION),
                in.list(5, UNASSIGNED),
                in.list(6, NOTICE),
                in.list(7, HOST),
                in.list(8, FAULT),
                in.list(9, MARK)));
  }
}
