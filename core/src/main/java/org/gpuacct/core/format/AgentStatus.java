package org.gpuacct.core.format;

import org.jspecify.annotations.Nullable;

/**
 * What an agent says of itself. Each takes the place of the one before, so none is spooled.
 *
 * @param hookMs of the latest hook's event; null if none has come since the agent started
 * @param gpuCount those that a scheduler can hand out, so each slice of a card counts
 * @param isCountFinal false while the drivers may still be starting, or are not being asked
 */
public record AgentStatus(
    String node,
    String version,
    @Nullable Long hookMs,
    int gpuCount,
    int cardCount,
    boolean isCountFinal,
    boolean isPaused) {
  private static final int VERSION = 1;

  public byte[] encode() {
    return new Encoder()
        .number(VERSION)
        .text(node)
        .text(version)
        .optionalNumber(hookMs)
        .number(gpuCount)
        .number(cardCount)
        .flag(isCountFinal)
        .flag(isPaused)
        .toBytes();
  }

  public static AgentStatus decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("agent status", VERSION);
    return new AgentStatus(
        in.text(),
        in.text(),
        in.optionalNumber(),
        in.integer(),
        in.integer(),
        in.flag(),
        in.flag());
  }
}
