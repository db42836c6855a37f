package org.gpuacct.core.format;

import java.util.List;
import java.util.Optional;
import org.gpuacct.core.Action;
import org.gpuacct.core.AttemptKey;

/**
 * The server's word to a steward to stop one attempt, which it has just found idle still.
 *
 * @param startMs the scheduler's own, which tells runs apart where nothing else does
 * @param reason such as "held by rule idle because …", of letters, digits, blanks and {@code .:%-_}
 */
public record Order(
    long id,
    AttemptKey key,
    String user,
    long startMs,
    Action action,
    boolean ownerMayRelease,
    boolean isFirstTry,
    String reason) {
  private static final int VERSION = 1;

  public String comment() {
    return "gpuacct: " + reason;
  }

  /** What came of an order. */
  public enum Outcome {
    DONE,
    /** The job is not as the server thought, so nothing was tried. */
    DECLINED,
    FAILED
  }

  /** What came of the last one. */
  public record Receipt(long id, Outcome outcome, String detail) {}

  /** The steward's request for the next one. */
  public record Request(String cluster, List<Receipt> receipts) {
    public byte[] encode() {
      return new Encoder()
          .number(VERSION)
          .text(cluster)
          .list(
              receipts,
              (out, one) -> out.number(one.id()).text(one.outcome().name()).text(one.detail()))
          .toBytes();
    }

    public static Request decode(byte[] bytes) {
      Decoder in = new Decoder(bytes).version("order request", VERSION);
      return new Request(
          in.text(),
          in.list(one -> new Receipt(one.number(), one.word(Outcome.class), one.text())));
    }
  }

  public static byte[] encode(Optional<Order> next) {
    Encoder out = new Encoder().number(VERSION).flag(next.isPresent());
    next.ifPresent(
        order -> {
          Words.writeKey(out.number(order.id), order.key);
          out.text(order.user)
              .number(order.startMs)
              .text(order.action.name())
              .flag(order.ownerMayRelease)
              .flag(order.isFirstTry)
              .text(order.reason);
        });
    return out.toBytes();
  }

  public static Optional<Order> decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("order", VERSION);
    return in.flag()
        ? Optional.of(
            new Order(
                in.number(),
                Words.readKey(in),
                in.text(),
                in.number(),
                in.word(Action.class),
                in.flag(),
                in.flag(),
                in.text()))
        : Optional.empty();
  }
}
