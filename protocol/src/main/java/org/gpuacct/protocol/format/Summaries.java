package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Summary;
import org.jspecify.annotations.Nullable;

/** The totals that wait in the server's outbox to be written into the scheduler's records. */
public record Summaries(List<Entry> entries) {
  private static final Codec<Summary> SUMMARY =
      new Codec<>(
          3,
          (out, one) ->
              out.number(1, one.gpuCount())
                  .number(2, one.heldMs())
                  .record(3, StoredUsage.CODEC, one.usage()),
          in -> new Summary(in.integer(1), in.number(2), in.record(3, StoredUsage.CODEC)));

  private static final Codec<Entry> ENTRY =
      new Codec<>(
          3,
          (out, one) ->
              out.number(1, one.id())
                  .record(2, Codecs.KEY, one.key())
                  .record(3, SUMMARY, one.summary())
                  .optional(4, SUMMARY, one.ofParent()),
          in ->
              new Entry(
                  in.number(1),
                  in.record(2, Codecs.KEY),
                  in.record(3, SUMMARY),
                  in.optional(4, SUMMARY)));

  private static final Codec<Summaries> CODEC =
      new Codec<>(
          1,
          (out, one) -> out.list(1, ENTRY, one.entries()),
          in -> new Summaries(in.list(1, ENTRY)));

  private static final Codec<Receipt> RECEIPT =
      new Codec<>(
          2,
          (out, one) -> out.text(1, one.cluster()).list(2, Codecs.NUMBER, one.doneIds()),
          in -> new Receipt(in.text(1), in.list(2, Codecs.NUMBER)));

  /**
   * One attempt's. It is handed out again and again, until a {@link Receipt} names its id.
   *
   * @param ofParent the sum so far of all that have its parent, where they stop together
   */
  public record Entry(long id, AttemptKey key, Summary summary, @Nullable Summary ofParent) {}

  /** The steward's request: it is done with these entries, and wants more. */
  public record Receipt(String cluster, List<Long> doneIds) {
    public byte[] encode() {
      return RECEIPT.encode(this);
    }

    public static Receipt decode(byte[] bytes) {
      return RECEIPT.decode("receipt", bytes);
    }
  }

  public byte[] encodeAnswer(byte[] request) {
    return CODEC.encodeAnswer(request, this);
  }

  public static Summaries decode(byte[] bytes) {
    return CODEC.decode("summaries", bytes);
  }
}
