package org.gpuacct.agent.spool;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.gpuacct.host.Log;

/** One file of the spool: a run of batches, each behind its length and checksum. */
final class Segment {
  private static final int HEAD_BYTES = 8;

  /** The batches read from a position on, and the position after them. */
  record Run(List<byte[]> batches, long endPosition) {}

  private Segment() {}

  static byte[] frame(byte[] batch) {
    return ByteBuffer.allocate(HEAD_BYTES + batch.length)
        .putInt(batch.length)
        .putInt(checksum(batch, 0, batch.length))
        .put(batch)
        .array();
  }

  static void append(Path file, byte[] batch) throws IOException {
    try (FileOutputStream out = new FileOutputStream(file.toFile(), true)) {
      out.write(frame(batch));
    }
  }

  /** Steps over what a crash tore or a disk damaged, to the next frame that is whole. */
  static Run read(Path file, long position) throws IOException {
    byte[] bytes;
    try (InputStream in = new FileInputStream(file.toFile())) {
      in.skipNBytes(position);
      bytes = in.readAllBytes();
    }
    ByteBuffer view = ByteBuffer.wrap(bytes);
    List<byte[]> batches = new ArrayList<>();
    int damagedBytes = 0;
    for (int at = 0; at < bytes.length; ) {
      int start = at + HEAD_BYTES;
      int length = start <= bytes.length ? view.getInt(at) : 0;
      if (length > 0
          && length <= bytes.length - start
          && view.getInt(at + 4) == checksum(bytes, start, length)) {
        batches.add(Arrays.copyOfRange(bytes, start, start + length));
        at = start + length;
      } else {
        damagedBytes++;
        at++;
      }
    }
    if (damagedBytes > 0) {
      Log.say("skipped " + damagedBytes + " damaged bytes in " + file);
    }
    return new Run(batches, position + bytes.length);
  }

  private static int checksum(byte[] bytes, int start, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }
}
