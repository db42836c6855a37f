package org.gpuacct.protocol.format;

import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * How one record is written and read. Each field has a tag, which is never used for another. A
 * reader skips the tags that it does not know, so a record can gain fields.
 *
 * @param fieldsOfVersion1 the highest tag that version 1 has, which wrote its fields in order and
 *     without tags
 */
public record Codec<T>(
    int fieldsOfVersion1, BiConsumer<FieldWriter, T> writer, Function<FieldReader, T> reader) {
  private static final int VERSION = 2;

  /** As a whole message or file. */
  public byte[] encode(T value) {
    return new Encoder().number(VERSION).bytes(tagged(value)).toBytes();
  }

  /** In the version of a request, so that its sender can read it. */
  public byte[] encodeAnswer(byte[] request, T value) {
    return new Decoder(request).number() == 1 ? encodeVersion1(value) : encode(value);
  }

  /** Takes the format's name, for a refusal. */
  public T decode(String format, byte[] bytes) {
    Decoder in = new Decoder(bytes);
    return in.versionUpTo(format, VERSION) == 1
        ? readInOrder(in)
        : reader.apply(new TaggedFields(in.bytes()));
  }

  /** For the formats that have no tags. It leaves out the fields that version 1 lacks. */
  public Encoder writeInOrder(Encoder out, T value) {
    writer.accept(new FieldWriter(out, false, fieldsOfVersion1), value);
    return out;
  }

  public T readInOrder(Decoder in) {
    return reader.apply(new Version1Fields(in, fieldsOfVersion1));
  }

  byte[] encodeVersion1(T value) {
    return writeInOrder(new Encoder().number(1), value).toBytes();
  }

  byte[] tagged(T value) {
    Encoder out = new Encoder();
    writer.accept(new FieldWriter(out, true, Integer.MAX_VALUE), value);
    return out.toBytes();
  }
}
