package org.gpuacct.protocol.format;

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

  private static final Codec<AgentStatus> CODEC =
      new Codec<>(
          0,
          (out, one) ->
              out.text(1, one.node())
                  .text(2, one.version())
                  .optionalNumber(3, one.hookMs())
                  .number(4, one.gpuCount())
                  .number(5, one.cardCount())
                  .flag(6, one.isCountFinal())
                  .flag(7, one.isPaused()),
          in ->
              new AgentStatus(
                  in.text(1),
                  in.text(2),
                  in.optionalNumber(3),
                  in.integer(4),
                  in.integer(5),
                  in.flag(6),
                  in.flag(7)));

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static AgentStatus decode(byte[] bytes) {
    return CODEC.decode("agent status", bytes);
  }
}
