package org.gpuacct.protocol.client;

import java.io.Closeable;
import java.io.IOException;

/** A connection on which no read or write waits for ever. */
public interface Connection extends Closeable {
  int SILENCE_LIMIT_MS = 60_000;

  void write(byte[] bytes, int length) throws IOException;

  /** Returns how many bytes came, or -1 at the end. */
  int read(byte[] block) throws IOException;
}
