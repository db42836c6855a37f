package org.gpuacct.protocol.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a record's fields, in the order of their tags. One that is absent is null, empty or 0. */
public interface FieldReader {
  /**
   * Every value of a field.
   *
   * @param head as {@link FieldWriter} makes it from the tag
   * @param isCounted whether the field may be absent or repeated
   */
  <T> List<T> values(int head, boolean isCounted, Function<Decoder, T> reader);

  /** Reads a record that is a field's value. */
  <T> T inner(Decoder in, Codec<T> codec);

  default long number(int tag) {
    return requireNonNullElse(first(values(2 * tag, false, Decoder::number)), 0L);
  }

  default int integer(int tag) {
    return (int) number(tag);
  }

  default boolean flag(int tag) {
    return number(tag) != 0;
  }

  default double real(int tag) {
    return Double.longBitsToDouble(number(tag));
  }

  /** A part of a whole: above 0, and 1 at most. */
  default double share(int tag) {
    double share = shareOrNone(tag);
    if (share == 0) {
      throw new FormatException("a share is " + share);
    }
    return share;
  }

  default double shareOrNone(int tag) {
    double share = real(tag);
    if (share >= 0 && share <= 1) {
      return share;
    }
    throw new FormatException("a share is " + share);
  }

  default byte[] bytes(int tag) {
    return requireNonNullElse(first(values(2 * tag + 1, false, Decoder::bytes)), new byte[0]);
  }

  default String text(int tag) {
    return new String(bytes(tag), UTF_8);
  }

  default <T extends Enum<T>> T word(int tag, Class<T> type) {
    String name = text(tag);
    try {
      return Enum.valueOf(type, name);
    } catch (IllegalArgumentException e) {
      throw new FormatException("this build knows no " + name, e);
    }
  }

  default <T> T record(int tag, Codec<T> codec) {
    T value = first(values(2 * tag + 1, false, in -> inner(in, codec)));
    if (value == null) {
      throw new FormatException("a record lacks its field " + tag);
    }
    return value;
  }

  default @Nullable Long optionalNumber(int tag) {
    return first(values(2 * tag, true, Decoder::number));
  }

  default @Nullable Integer optionalInteger(int tag) {
    return first(values(2 * tag, true, Decoder::integer));
  }

  default @Nullable String optionalText(int tag) {
    return first(values(2 * tag + 1, true, Decoder::text));
  }

  default <T> @Nullable T optional(int tag, Codec<T> codec) {
    return first(list(tag, codec));
  }

  default <T> List<T> list(int tag, Codec<T> codec) {
    return values(2 * tag + 1, true, in -> inner(in, codec));
  }

  private static <T> @Nullable T first(List<T> values) {
    return values.isEmpty() ? null : values.getFirst();
  }
}
