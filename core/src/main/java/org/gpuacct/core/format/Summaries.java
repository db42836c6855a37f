package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.report.Summary;

/** The totals that wait in the server's outbox to be written into the scheduler's records. */
public record Summaries(List<Entry> entries) {

  private static final int VERSION = 1;

  /** One attempt's. It is handed out again and again, until a {@link Receipt} names its id. */
  public record Entry(long id, AttemptKey key, Summary summary) {}

  /** The steward's request: it is done with these entries, and wants more. */
  public record Receipt(String cluster, List<Long> doneIds) {
    public byte[] encode() {
      return new Encoder().number(VERSION).text(cluster).list(doneIds, Encoder::number).toBytes();
    }

    public static Receipt decode(byte[] bytes) {
      Decoder in = new Decoder(bytes).version("receipt", VERSION);
      return new Receipt(in.text(), in.list(Decoder::number));
    }
  }

  public byte[] encode() {
    return new Encoder().number(VERSION).list(entries, Summaries::write).toBytes();
  }

  public static Summaries decode(byte[] bytes) {
    return new Summaries(new Decoder(bytes).version("summaries", VERSION).list(Summaries::read));
  }

  private static void write(Encoder out, Entry entry) {
    Words.writeKey(out.number(entry.id()), entry.key());
    out.number(entry.summary().gpuCount()).number(entry.summary().heldMs());
    Words.writeUsage(out, entry.summary().usage());
  }

  private static Entry read(Decoder in) {
    return new Entry(
        in.number(),
        Words.readKey(in),
        new Summary(in.integer(), in.number(), Words.readUsage(in)));
  }
}
