package org.gpuacct.protocol.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what {@link Encoder} wrote. Damaged input gives a {@link FormatException}. */
public final class Decoder {
  private final byte[] buffer;
  private int position;

  public Decoder(byte[] buffer) {
    this.buffer = buffer;
  }

  public Decoder version(String format, int known) {
    int _ = versionUpTo(format, known);
    return this;
  }

  /** For a format whose earlier versions are read too. */
  public int versionUpTo(String format, int newest) {
    long version = number();
    if (version < 1 || version > newest) {
      throw new FormatException(
          "this build reads version " + newest + " of the " + format + " format, not " + version);
    }
    return (int) version;
  }

  public boolean hasMore() {
    return position < buffer.length;
  }

  public long number() {
    long value = 0;
    for (int shift = 0; shift < 64 && hasMore(); shift += 7) {
      byte next = buffer[position++];
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return (value >>> 1) ^ -(value & 1);
      }
    }
    throw new FormatException("a number is cut off");
  }

  public int integer() {
    return (int) number();
  }

  public boolean flag() {
    return number() != 0;
  }

  /**
   * The number of items that follow. Each takes at least a byte, which bounds what is allocated.
   */
  public int count() {
    long count = number();
    if (count < 0 || count > buffer.length - position) {
      throw new FormatException("a length points past the end");
    }
    return (int) count;
  }

  public byte[] bytes() {
    int length = count();
    position += length;
    return Arrays.copyOfRange(buffer, position - length, position);
  }

  void skipBytes() {
    int length = count();
    position += length;
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public <T extends Enum<T>> T word(Class<T> type) {
    String name = text();
    try {
      return Enum.valueOf(type, name);
    } catch (IllegalArgumentException e) {
      throw new FormatException("this build knows no " + name, e);
    }
  }

  public @Nullable Long optionalNumber() {
    return flag() ? number() : null;
  }

  public @Nullable Integer optionalInteger() {
    return flag() ? integer() : null;
  }

  public @Nullable String optionalText() {
    return flag() ? text() : null;
  }

  public <T> List<T> list(Function<Decoder, T> reader) {
    int count = count();
    List<T> items = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      items.add(reader.apply(this));
    }
    return items;
  }
}
