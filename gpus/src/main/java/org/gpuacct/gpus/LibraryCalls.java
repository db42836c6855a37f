package org.gpuacct.gpus;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * One thread's calls to a library, and the buffer for their results. That is never freed, since a
 * call that hangs may still write to it.
 */
public final class LibraryCalls {
  /** The buffer's address. */
  public final long out;

  private final VendorLibrary library;
  private final MemorySegment buffer;
  private int status;

  public LibraryCalls(VendorLibrary library, int bytes) {
    this.library = library;
    buffer = Arena.global().allocate(bytes, 8);
    out = buffer.address();
  }

  public boolean ask(String function, long... arguments) {
    status = library.call(function, arguments);
    return status == VendorLibrary.SUCCESS;
  }

  /** The same, and notes in a reading why it failed. */
  public boolean ask(Reading reading, Feature feature, String function, long... arguments) {
    if (!ask(function, arguments)) {
      reading.miss(feature, fault());
    }
    return status == VendorLibrary.SUCCESS;
  }

  /** Of the last call. */
  public int status() {
    return status;
  }

  public String fault() {
    return library.describe(status);
  }

  /** Clears a struct, and sets the version or type that it starts with. */
  public long struct(long offset, int bytes, int tag) {
    buffer.asSlice(offset, bytes).fill((byte) 0);
    setU32(offset, tag);
    return out + offset;
  }

  public void setU32(long offset, long value) {
    buffer.set(JAVA_INT, offset, (int) value);
  }

  public void setU64(long offset, long value) {
    buffer.set(JAVA_LONG, offset, value);
  }

  public boolean flag(long offset) {
    return (u32(offset) & 0xFF) != 0;
  }

  public long u32(long offset) {
    return Integer.toUnsignedLong(buffer.get(JAVA_INT, offset));
  }

  public long u64(long offset) {
    return buffer.get(JAVA_LONG, offset);
  }

  public double real(long offset) {
    return Double.longBitsToDouble(u64(offset));
  }

  public String text(long offset) {
    return buffer.getString(offset);
  }
}
