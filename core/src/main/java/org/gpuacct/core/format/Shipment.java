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
    String node, @Nullable String cluster, long intervalMs, long sentMs, List<byte[]> batches) {
  private static final int VERSION = 1;

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(node)
        .optionalText(cluster)
        .number(intervalMs)
        .number(sentMs)
        .list(batches, Encoder::bytes)
        .toBytes();
  }

  public static Shipment decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("shipment", VERSION);
    return new Shipment(
        in.text(), in.optionalText(), in.number(), in.number(), in.list(Decoder::bytes));
  }
}
