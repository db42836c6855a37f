package org.gpuacct.protocol.client;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** Either end of a Unix socket, which has no time limits of its own. */
public final class UnixConnection implements Connection {
  private final SocketChannel channel;
  private final Selector selector;
  private final long silenceLimitMs;

  public UnixConnection(SocketChannel channel, long silenceLimitMs) throws IOException {
    this.channel = channel;
    this.silenceLimitMs = silenceLimitMs;
    channel.configureBlocking(false);
    selector = Selector.open();
  }

  @Override
  public void write(byte[] bytes, int length) throws IOException {
    for (ByteBuffer rest = ByteBuffer.wrap(bytes, 0, length); rest.hasRemaining(); ) {
      if (channel.write(rest) == 0) {
        await(SelectionKey.OP_WRITE);
      }
    }
  }

  @Override
  public int read(byte[] block) throws IOException {
    int count;
    while ((count = channel.read(ByteBuffer.wrap(block))) == 0) {
      await(SelectionKey.OP_READ);
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      selector.close();
    }
  }

  private void await(int operation) throws IOException {
    channel.register(selector, operation);
    if (selector.select(silenceLimitMs) == 0) {
      throw new java.net.SocketTimeoutException("silent for " + silenceLimitMs / 1000 + " s");
    }
    selector.selectedKeys().clear();
  }
}
