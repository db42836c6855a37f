package org.gpuacct.gpus.probe;

import java.util.List;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.jspecify.annotations.Nullable;

/**
 * What the probe is asked for. Drivers and cards go by their {@link ProbeResult#name}.
 *
 * @param patienceMs how long to wait for a driver to start, and for a card's first reading
 * @param isOneByOne whether to announce each card and read it alone, so that a crash shows whose it
 *     is
 * @param only the one driver or card to try
 */
record ProbeRequest(
    ReadDepth depth,
    long patienceMs,
    boolean isOneByOne,
    List<String> skipped,
    @Nullable String only) {
  /** A card's name starts with its driver's. */
  boolean wants(String name) {
    return !skipped.contains(name)
        && (only == null
            || only.equals(name)
            || only.startsWith(name + " ")
            || name.startsWith(only + " "));
  }

  byte[] encode() {
    return new Encoder()
        .text(depth.name())
        .number(patienceMs)
        .flag(isOneByOne)
        .list(skipped, Encoder::text)
        .optionalText(only)
        .toBytes();
  }

  static ProbeRequest decode(Decoder in) {
    return new ProbeRequest(
        in.word(ReadDepth.class),
        in.number(),
        in.flag(),
        in.list(Decoder::text),
        in.optionalText());
  }
}
