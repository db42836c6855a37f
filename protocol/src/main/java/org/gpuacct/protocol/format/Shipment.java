package org.gpuacct.protocol.format;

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

  private static final Codec<Backlog> BACKLOG =
      new Codec<>(
          3,
          (out, one) ->
              out.number(1, one.bytes()).number(2, one.limitBytes()).number(3, one.bytesPerHour()),
          in -> new Backlog(in.number(1), in.number(2), in.number(3)));

  private static final Codec<Shipment> CODEC =
      new Codec<>(
          6,
          (out, one) ->
              out.text(1, one.node())
                  .optionalText(2, one.cluster())
                  .number(3, one.intervalMs())
                  .number(4, one.sentMs())
                  .list(5, Codecs.BYTES, one.batches())
                  .record(6, BACKLOG, one.backlog()),
          in ->
              new Shipment(
                  in.text(1),
                  in.optionalText(2),
                  in.number(3),
                  in.number(4),
                  in.list(5, Codecs.BYTES),
                  in.record(6, BACKLOG)));

  /** What waits in the node's spool. Its growth tells the server how a silent node fares. */
  public record Backlog(long bytes, long limitBytes, long bytesPerHour) {}

  /** From a sender that has no spool. */
  public Shipment(
      String node, @Nullable String cluster, long intervalMs, long sentMs, List<byte[]> batches) {
    this(node, cluster, intervalMs, sentMs, batches, new Backlog(0, 0, 0));
  }

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static Shipment decode(byte[] bytes) {
    return CODEC.decode("shipment", bytes);
  }
}
