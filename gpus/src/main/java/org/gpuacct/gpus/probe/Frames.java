package org.gpuacct.gpus.probe;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.gpuacct.protocol.format.Decoder;

/**
 * Messages between the probe and its parent, each behind its length. Both are one build, so they
 * have no version.
 */
final class Frames {
  private static final int MAX_BYTES = 16 << 20;

  private Frames() {}

  static void write(OutputStream stream, byte[] body) throws IOException {
    stream.write(ByteBuffer.allocate(4 + body.length).putInt(body.length).put(body).array());
    stream.flush();
  }

  static Decoder read(DataInputStream stream) throws IOException {
    int length = stream.readInt();
    if (length < 0 || length > MAX_BYTES) {
      throw new IOException("a message is damaged");
    }
    byte[] body = new byte[length];
    stream.readFully(body);
    return new Decoder(body);
  }
}
