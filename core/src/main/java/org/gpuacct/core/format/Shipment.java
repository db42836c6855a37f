package org.gpuacct.core.format;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request's worth of encoded batches. One with none says that the node is alive and has nothing
 * more to tell.
 *
 * @param cluster null while the node cannot tell
 * @param sentMs the node's time, by which the server notices a wrong clock
 */
public record Shipment(
    String node,
    @Nullable String cluster,
    long intervalMs,
    long sentMs,
    List<byte[]> batches,
    Backlog backlog) {
  private static final int VERSION = 1;

  /** What waits in the node's spool. Its growth tells the server how a silent node fares. */
  public record Backlog(long bytes, long limitBytes, long bytesPerHour) {}

  /** From a sender that has no spool. */
  public Shipment(
      String node, @Nullable String cluster, long intervalMs, long sentMs, List<byte[]> batches) {
    this(node, cluster, intervalMs, sentMs, batches, new Backlog(0, 0, 0));
  }

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(node)
        .optionalText(cluster)
        .number(intervalMs)
        .number(sentMs)
        .list(batches, Encoder::bytes)
        .number(backlog.bytes())
        .number(backlog.limitBytes())
        .number(backlog.bytesPerHour())
        .toBytes();
  }

  public static Shipment decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("shipment", VERSION);
    return new Shipment(
        in.text(),
        in.optionalText(),
        in.number(),
        in.number(),
        in.list(Decoder::bytes),
        new Backlog(in.number(), in.number(), in.number()));
  }
}
