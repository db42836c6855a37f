package org.gpuacct.core.format;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.GpuFault;
import org.gpuacct.core.HostSample;
import org.gpuacct.core.Notice;
import org.gpuacct.core.Sample;
import org.gpuacct.core.UnassignedUse;

/** What a node has to tell. The server takes each key, a spool id and a sequence number, once. */
public record Batch(
    String spoolId,
    long sequence,
    List<Series> series,
    List<Allocation> allocations,
    List<UnassignedUse> unassigned,
    List<Notice> notices,
    List<HostSample> hosts,
    List<GpuFault> faults) {
  private static final int VERSION = 2;

  /** One GPU's samples, or those of one of its lanes, in order of time. */
  public record Series(Gpu gpu, int lane, List<Sample> samples) {
    public Series(Gpu gpu, List<Sample> samples) {
      this(gpu, 0, samples);
    }
  }

  public Batch(String spoolId, long sequence, List<Series> series, List<Allocation> allocations) {
    this(spoolId, sequence, series, allocations, List.of(), List.of(), List.of(), List.of());
  }

  /** This and the next ones have no key until the spool gives them one. */
  public static Batch ofSamples(List<Series> series, List<GpuFault> faults) {
    return new Batch("", 0, series, List.of(), List.of(), List.of(), List.of(), faults);
  }

  public static Batch ofAllocations(List<Allocation> allocations) {
    return new Batch("", 0, List.of(), allocations);
  }

  public static Batch ofReports(List<UnassignedUse> unassigned, List<Notice> notices) {
    return new Batch("", 0, List.of(), List.of(), unassigned, notices, List.of(), List.of());
  }

  public static Batch ofHosts(List<HostSample> hosts) {
    return new Batch("", 0, List.of(), List.of(), List.of(), List.of(), hosts, List.of());
  }

  public Batch keyed(String id, long number) {
    return new Batch(id, number, series, allocations, unassigned, notices, hosts, faults);
  }

  public Batch withoutSamples() {
    return new Batch(
        spoolId, sequence, List.of(), allocations, unassigned, notices, List.of(), faults);
  }

  public boolean isEmpty() {
    return series.isEmpty()
        && allocations.isEmpty()
        && unassigned.isEmpty()
        && notices.isEmpty()
        && hosts.isEmpty()
        && faults.isEmpty();
  }

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(spoolId)
        .number(sequence)
        .list(
            series,
            (out, one) -> {
              Words.writeGpu(out, one.gpu());
              out.number(one.lane()).bytes(Chunk.encode(one.samples()));
            })
        .list(allocations, Words::writeAllocation)
        .list(unassigned, Words::writeUnassigned)
        .list(notices, (out, notice) -> out.text(notice.subject()).text(notice.text()))
        .list(hosts, Words::writeHostSample)
        .list(faults, Words::writeFault)
        .toBytes();
  }

  public static Batch decode(byte[] bytes) {
    return decode(bytes, new AtomicLong());
  }

  /**
   * Counts the samples of all that came in one request, since a few bytes can unpack to thousands.
   */
  public static Batch decode(byte[] bytes, AtomicLong count) {
    Decoder in = new Decoder(bytes);
    int version = in.versionUpTo("batch", VERSION);
    return new Batch(
        in.text(),
        in.number(),
        in.list(
            one -> new Series(Words.readGpu(one), one.integer(), Chunk.decode(one.bytes(), count))),
        in.list(one -> Words.readAllocation(one, version)),
        in.list(Words::readUnassigned),
        in.list(one -> new Notice(one.text(), one.text())),
        in.list(Words::readHostSample),
        in.list(Words::readFault));
  }
}
