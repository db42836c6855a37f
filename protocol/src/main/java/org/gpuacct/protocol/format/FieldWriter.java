package org.gpuacct.protocol.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record's fields. A tag is doubled, and is then odd where bytes follow and even where a
 * number does.
 */
public final class FieldWriter {
  private final Encoder out;
  private final boolean isTagged;
  private final int lastTag;

  FieldWriter(Encoder out, boolean isTagged, int lastTag) {
    this.out = out;
    this.isTagged = isTagged;
    this.lastTag = lastTag;
  }

  public FieldWriter number(int tag, long value) {
    return field(2 * tag, () -> out.number(value));
  }

  public FieldWriter flag(int tag, boolean value) {
    return number(tag, value ? 1 : 0);
  }

  public FieldWriter real(int tag, double value) {
    return number(tag, Double.doubleToLongBits(value));
  }

  public FieldWriter bytes(int tag, byte[] value) {
    return field(2 * tag + 1, () -> out.bytes(value));
  }

  public FieldWriter text(int tag, String value) {
    return bytes(tag, value.getBytes(UTF_8));
  }

  public <T> FieldWriter record(int tag, Codec<T> codec, T value) {
    return isTagged
        ? bytes(tag, codec.tagged(value))
        : field(2 * tag, () -> codec.writeInOrder(out, value));
  }

  public FieldWriter optionalNumber(int tag, @Nullable Number value) {
    return value == null ? count(tag, 0) : count(tag, 1).number(tag, value.longValue());
  }

  public FieldWriter optionalText(int tag, @Nullable String value) {
    return value == null ? count(tag, 0) : count(tag, 1).text(tag, value);
  }

  public <T> FieldWriter optional(int tag, Codec<T> codec, @Nullable T value) {
    return list(tag, codec, value == null ? List.of() : List.of(value));
  }

  public <T> FieldWriter list(int tag, Codec<T> codec, List<T> items) {
    count(tag, items.size());
    items.forEach(item -> record(tag, codec, item));
    return this;
  }

  /** With tags, a field is just left out or repeated. */
  private FieldWriter count(int tag, int count) {
    return isTagged ? this : number(tag, count);
  }

  private FieldWriter field(int head, Runnable value) {
    if (isTagged) {
      out.number(head);
    }
    if (head / 2 <= lastTag) {
      value.run();
    }
    return this;
  }
}
