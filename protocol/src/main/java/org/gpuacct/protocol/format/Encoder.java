package org.gpuacct.protocol.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Writes the values that all formats are made of. {@link Decoder} reads them back. */
public final class Encoder {
  private byte[] buffer = new byte[256];
  private int size;

  /** A zigzag varint: small numbers of either sign take one byte. */
  public Encoder number(long value) {
    reserve(10);
    long rest = (value << 1) ^ (value >> 63);
    while ((rest & ~0x7FL) != 0) {
      buffer[size++] = (byte) (rest | 0x80);
      rest >>>= 7;
    }
    buffer[size++] = (byte) rest;
    return this;
  }

  public Encoder real(double value) {
    return number(Double.doubleToLongBits(value));
  }

  public Encoder flag(boolean value) {
    return number(value ? 1 : 0);
  }

  public Encoder bytes(byte[] value) {
    number(value.length);
    reserve(value.length);
    System.arraycopy(value, 0, buffer, size, value.length);
    size += value.length;
    return this;
  }

  public Encoder text(String value) {
    return bytes(value.getBytes(UTF_8));
  }

  public Encoder optionalNumber(@Nullable Number value) {
    return value == null ? flag(false) : flag(true).number(value.longValue());
  }

  public Encoder optionalText(@Nullable String value) {
    return value == null ? flag(false) : flag(true).text(value);
  }

  public <T> Encoder list(Collection<T> items, BiConsumer<Encoder, T> writer) {
    number(items.size());
    for (T item : items) {
      writer.accept(this, item);
    }
    return this;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(buffer, size);
  }

  private void reserve(int bytes) {
    if (size + bytes > buffer.length) {
      buffer = Arrays.copyOf(buffer, Math.max(size + bytes, 2 * buffer.length));
    }
  }
}
