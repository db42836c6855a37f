package org.gpuacct.agent.sampler;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Worker;

/**
 * A socket at which any user asks for the samples up to now, by connecting. Nothing is read from it
 * or written to it, and it makes one cut a second at most.
 */
public final class CutRequests implements AutoCloseable {
  private static final long REST_MS = 1_000;
  private static final int MOST_WAITING = 128;

  private final Path socket;
  private final Runnable cut;
  private final ServerSocketChannel listener;
  private final Worker worker = new Worker("socket for samples on request", this::accept);

  /** Takes the agent's folder, whose lock it must have. */
  public CutRequests(Path folder, Runnable cut) throws IOException {
    this.cut = cut;
    socket = socketOf(folder);
    Files.deleteIfExists(socket);
    listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket), MOST_WAITING);
    Disk.setRights(socket, "rw-rw-rw-");
    worker.start();
  }

  /** Returns whether an agent runs on this host. It never waits. */
  public static boolean send(Path folder) {
    try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      channel.configureBlocking(false);
      channel.connect(UnixDomainSocketAddress.of(socketOf(folder)));
      return true;
    } catch (IOException none) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    try (worker;
        listener) {
      Files.deleteIfExists(socket);
    }
  }

  /** Beside the folder, which is closed to users. */
  private static Path socketOf(Path folder) {
    return Path.of(folder + ".sock");
  }

  private long accept() throws IOException {
    try {
      listener.configureBlocking(true);
      listener.accept().close();
      // One cut serves all who wait.
      listener.configureBlocking(false);
      for (int i = 0; i < MOST_WAITING; i++) {
        SocketChannel next = listener.accept();
        if (next == null) {
          break;
        }
        next.close();
      }
    } catch (ClosedChannelException stopping) {
      return Long.MAX_VALUE;
    }
    cut.run();
    return REST_MS;
  }
}
