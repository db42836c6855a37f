package org.gpuacct.e2e;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * Passes connections on to a port of this machine, and delays what goes there, as a distant
 * database's network would.
 */
final class DelayedPort implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 64, InetAddress.getLoopbackAddress());
  volatile long delayMs;

  DelayedPort(int target) throws IOException {
    inBackground(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            inBackground(
                () -> {
                  try (client) {
                    return server.getInputStream().transferTo(client.getOutputStream());
                  }
                });
            inBackground(() -> passLate(client, server));
          }
          return null;
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  private Void passLate(Socket client, Socket server) throws IOException {
    try (server;
        ExecutorService inOrder = Executors.newSingleThreadExecutor()) {
      byte[] block = new byte[1 << 16];
      for (int length; (length = client.getInputStream().read(block)) > 0; ) {
        byte[] bytes = Arrays.copyOf(block, length);
        long dueNs = System.nanoTime() + delayMs * 1_000_000;
        Future<?> _ =
            inOrder.submit(
                () -> {
                  Thread.sleep(Duration.ofNanos(dueNs - System.nanoTime()));
                  server.getOutputStream().write(bytes);
                  return null;
                });
      }
      return null;
    }
  }

  /** It ends when one of its sockets is closed. */
  private static void inBackground(Callable<?> work) {
    Thread.ofPlatform().daemon().start(new FutureTask<>(work));
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
