package org.gpuacct.core.format;

import java.util.List;

/**
 * One request's worth of encoded batches.
 *
 * @param sentMs the node's time, by which the server notices a wrong clock
 */
public record Shipment(String node, long sentMs, List<byte[]> batches) {
  public static final String ROUTE = "/api/v1/ingest/batches";

  private static final int VERSION = 1;

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(node)
        .number(sentMs)
        .list(batches, Encoder::bytes)
        .toBytes();
  }

  public static Shipment decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("shipment", VERSION);
    return new Shipment(in.text(), in.number(), in.list(Decoder::bytes));
  }
}
