package org.gpuacct.protocol.client;

import java.io.IOException;
import java.net.Socket;

/** A connection to another host. */
record TcpConnection(Socket plain, Socket socket) implements Connection {
  /** A write waits only for room in the kernel's buffer, which a small one finds at once. */
  private static final int SMALL_BYTES = 8192;

  @Override
  public void write(byte[] bytes, int length) throws IOException {
    Thread watch =
        length <= SMALL_BYTES ? null : Thread.ofPlatform().daemon().start(this::closeAfterLimit);
    try {
      socket.getOutputStream().write(bytes, 0, length);
    } finally {
      if (watch != null) {
        watch.interrupt();
      }
    }
  }

  @Override
  public int read(byte[] block) throws IOException {
    return socket.getInputStream().read(block);
  }

  /** TLS's own farewell could wait for a server that has gone, and each message has a length. */
  @Override
  public void close() throws IOException {
    plain.close();
  }

  private void closeAfterLimit() {
    try {
      Thread.sleep(SILENCE_LIMIT_MS);
      plain.close();
    } catch (InterruptedException | IOException _) {
      // The write has ended.
    }
  }
}
