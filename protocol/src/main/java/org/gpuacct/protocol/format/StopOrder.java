package org.gpuacct.protocol.format;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Action;
import org.gpuacct.model.AttemptKey;

/**
 * The server's word to a steward to stop one attempt, which it has just found idle still.
 *
 * @param startMs the scheduler's own, which tells runs apart where nothing else does
 * @param reason such as "held by rule idle because …", of letters, digits, blanks and {@code .:%-_}
 * @param siblings the raw ids of the attempts that would stop with it, and are as idle
 */
public record StopOrder(
    long id,
    AttemptKey key,
    String user,
    long startMs,
    Action action,
    boolean ownerMayRelease,
    boolean isFirstTry,
    String reason,
    List<String> siblings) {

  private static final Codec<StopOrder> ORDER =
      new Codec<>(
          8,
          (out, one) ->
              out.number(1, one.id())
                  .record(2, Codecs.KEY, one.key())
                  .text(3, one.user())
                  .number(4, one.startMs())
                  .text(5, one.action().name())
                  .flag(6, one.ownerMayRelease())
                  .flag(7, one.isFirstTry())
                  .text(8, one.reason())
                  .list(9, Codecs.TEXT, one.siblings()),
          in ->
              new StopOrder(
                  in.number(1),
                  in.record(2, Codecs.KEY),
                  in.text(3),
                  in.number(4),
                  in.word(5, Action.class),
                  in.flag(6),
                  in.flag(7),
                  in.text(8),
                  in.list(9, Codecs.TEXT)));

  private static final Codec<Optional<StopOrder>> NEXT =
      new Codec<>(
          1,
          (out, one) -> out.optional(1, ORDER, one.orElse(null)),
          in -> Optional.ofNullable(in.optional(1, ORDER)));

  private static final Codec<Receipt> RECEIPT =
      new Codec<>(
          3,
          (out, one) -> out.number(1, one.id()).text(2, one.outcome().name()).text(3, one.detail()),
          in -> new Receipt(in.number(1), in.word(2, Outcome.class), in.text(3)));

  private static final Codec<Request> REQUEST =
      new Codec<>(
          2,
          (out, one) ->
              out.text(1, one.cluster())
                  .list(2, RECEIPT, one.receipts())
                  .list(3, Codecs.NUMBER, one.warnedIds()),
          in -> new Request(in.text(1), in.list(2, RECEIPT), in.list(3, Codecs.NUMBER)));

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

  /**
   * The steward's request for the next one.
   *
   * @param warnedIds those of the warnings that it has passed on since the last
   */
  public record Request(String cluster, List<Receipt> receipts, List<Long> warnedIds) {
    public Request(String cluster, List<Receipt> receipts) {
      this(cluster, receipts, List.of());
    }

    public byte[] encode() {
      return REQUEST.encode(this);
    }

    public static Request decode(byte[] bytes) {
      return REQUEST.decode("order request", bytes);
    }
  }

  public static byte[] encodeAnswer(byte[] request, Optional<StopOrder> next) {
    return NEXT.encodeAnswer(request, next);
  }

  public static Optional<StopOrder> decode(byte[] bytes) {
    return NEXT.decode("order", bytes);
  }
}
