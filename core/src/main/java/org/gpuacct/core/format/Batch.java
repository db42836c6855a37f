package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Gpu;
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
    List<HostSample> hosts) {
  private static final int VERSION = 1;

  /** One GPU's samples, in order of time. */
  public record Series(Gpu gpu, List<Sample> samples) {}

  public Batch(String spoolId, long sequence, List<Series> series, List<Allocation> allocations) {
    this(spoolId, sequence, series, allocations, List.of(), List.of(), List.of());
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
              out.bytes(Chunk.encode(one.samples()));
            })
        .list(allocations, Words::writeAllocation)
        .list(unassigned, Words::writeUnassigned)
        .list(notices, (out, notice) -> out.text(notice.subject()).text(notice.text()))
        .list(hosts, Words::writeHostSample)
        .toBytes();
  }

  public static Batch decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("batch", VERSION);
    return new Batch(
        in.text(),
        in.number(),
        in.list(one -> new Series(Words.readGpu(one), Chunk.decode(one.bytes()))),
        in.list(Words::readAllocation),
        in.list(Words::readUnassigned),
        in.list(one -> new Notice(one.text(), one.text())),
        in.list(Words::readHostSample));
  }
}
