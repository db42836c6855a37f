package org.gpuacct.protocol.format;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A run of numbers, most of them small. A short one is varints. A long one has its first as a
 * varint, and the rest in Rice's code: blocks that each say how many low bits of a number stand as
 * they are, with the high part in unary. Blocks of zeros at the end are left out.
 */
final class RiceColumn {
  private static final int SHORTEST_CODED = 16;
  private static final int BLOCK = 32;
  private static final int WIDTH_BITS = 6;

  /** In place of the number of low bits. */
  private static final int ALL_ZERO = 63;

  /** So many ones are followed by a number's width and all its bits. */
  private static final int ESCAPE = 10;

  private final ByteBuffer bytes;
  private long bits;
  private int bitCount;

  private RiceColumn(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  static Encoder write(Encoder out, long[] numbers) {
    if (numbers.length < SHORTEST_CODED) {
      for (long number : numbers) {
        out.number(number);
      }
      return out;
    }
    byte[] room = new byte[11 * numbers.length];
    RiceColumn column = new RiceColumn(ByteBuffer.wrap(room));
    int end = numbers.length;
    while (end > 1 && numbers[end - 1] == 0) {
      end--;
    }
    for (int from = 1; from < end; from += BLOCK) {
      long[] block = Arrays.copyOfRange(numbers, from, Math.min(numbers.length, from + BLOCK));
      for (int i = 0; i < block.length; i++) {
        block[i] = (block[i] << 1) ^ (block[i] >> 63);
      }
      column.putBlock(block);
    }
    column.put(-1, 7);
    return out.number(numbers[0]).bytes(Arrays.copyOf(room, column.bytes.position()));
  }

  static long[] read(Decoder in, int count) {
    long[] numbers = new long[count];
    for (int i = 0; i < (count < SHORTEST_CODED ? count : 1); i++) {
      numbers[i] = in.number();
    }
    if (count >= SHORTEST_CODED) {
      RiceColumn column = new RiceColumn(ByteBuffer.wrap(in.bytes()));
      for (int from = 1; from < count && column.hasBlock(); from += BLOCK) {
        int low = (int) column.take(WIDTH_BITS);
        for (int i = from; low != ALL_ZERO && i < Math.min(count, from + BLOCK); i++) {
          long code = column.takeCode(low);
          numbers[i] = (code >>> 1) ^ -(code & 1);
        }
      }
    }
    return numbers;
  }

  /** The last byte is filled up with ones, which can only read as a block of zeros. */
  private boolean hasBlock() {
    return bitCount >= WIDTH_BITS || bytes.hasRemaining();
  }

  private void putBlock(long[] codes) {
    int low = bestLow(codes);
    put(low, WIDTH_BITS);
    for (int i = 0; low != ALL_ZERO && i < codes.length; i++) {
      if (fits(codes[i], low)) {
        int high = (int) (codes[i] >>> low);
        put((1L << high) - 1, high + 1);
        put(codes[i], low);
      } else {
        put(-1, ESCAPE);
        put(width(codes[i]) - 1, WIDTH_BITS);
        put(codes[i], width(codes[i]));
      }
    }
  }

  private long takeCode(int low) {
    fill();
    int high = Math.min(ESCAPE, Long.numberOfTrailingZeros(~bits));
    take(high == ESCAPE ? ESCAPE : high + 1);
    return high == ESCAPE ? take((int) take(WIDTH_BITS) + 1) : ((long) high << low) | take(low);
  }

  private static int bestLow(long[] codes) {
    long all = 0;
    for (long code : codes) {
      all |= code;
    }
    int best = ALL_ZERO;
    long fewestBits = Long.MAX_VALUE;
    for (int low = 0; low < Math.min(width(all), ALL_ZERO); low++) {
      long cost = 0;
      for (long code : codes) {
        cost += fits(code, low) ? (code >>> low) + 1 + low : ESCAPE + WIDTH_BITS + width(code);
      }
      if (cost < fewestBits) {
        best = low;
        fewestBits = cost;
      }
    }
    return best;
  }

  private static boolean fits(long code, int low) {
    return Long.compareUnsigned(code >>> low, ESCAPE) < 0;
  }

  private static int width(long code) {
    return Long.SIZE - Long.numberOfLeadingZeros(code);
  }

  /** The lowest bits go first. */
  private void put(long value, int count) {
    if (count > Integer.SIZE) {
      put(value, Integer.SIZE);
      put(value >>> Integer.SIZE, count - Integer.SIZE);
      return;
    }
    bits |= (value & ((1L << count) - 1)) << bitCount;
    for (bitCount += count; bitCount >= Byte.SIZE; bitCount -= Byte.SIZE) {
      bytes.put((byte) bits);
      bits >>>= Byte.SIZE;
    }
  }

  private long take(int count) {
    if (count > Integer.SIZE) {
      return take(Integer.SIZE) | (take(count - Integer.SIZE) << Integer.SIZE);
    }
    fill();
    if (count > bitCount) {
      throw new FormatException("a column is cut off");
    }
    long value = bits & ((1L << count) - 1);
    bits >>>= count;
    bitCount -= count;
    return value;
  }

  private void fill() {
    for (; bitCount < Integer.SIZE && bytes.hasRemaining(); bitCount += Byte.SIZE) {
      bits |= (bytes.get() & 0xFFL) << bitCount;
    }
  }
}
