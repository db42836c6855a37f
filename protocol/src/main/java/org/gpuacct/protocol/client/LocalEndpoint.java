package org.gpuacct.protocol.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Failure;

/** The socket of the server, or of the agent that vouches for this host's users. */
public record LocalEndpoint(Path socket) implements Endpoint {
  /** The kernel's limit. */
  private static final int MAX_PATH_BYTES = 106;

  @Override
  public Connection connect() {
    try {
      return new UnixConnection(
          SocketChannel.open(UnixDomainSocketAddress.of(socket)), Connection.SILENCE_LIMIT_MS);
    } catch (IOException e) {
      if (Failure.reason(e).contains("Permission denied")) {
        throw new Failure(
            "no permission for "
                + socket
                + "; its folder must be open to you, or GPUACCT_HOME name your own server's",
            e);
      }
      throw new Failure(
          "no server can be reached at "
              + socket
              + " ("
              + Failure.reason(e)
              + "); the admin must start it (`systemctl start gpuacct-server` or `gpuacct up`; with a token, this host's agent), or you must set GPUACCT_HOME to the folder of the one that runs",
          e);
    }
  }

  @Override
  public Optional<String> authorization() {
    return Optional.empty();
  }

  public boolean answers() {
    try (SocketChannel _ = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      return true;
    } catch (IOException nobodyListens) {
      return false;
    }
  }

  /** Makes way for a listener. It removes the socket of a killed one, but not one that answers. */
  public void clear() throws IOException {
    if (socket.toString().getBytes(UTF_8).length > MAX_PATH_BYTES) {
      throw new Failure(
          "the path "
              + socket
              + " is too long for a socket; set server.socket or GPUACCT_HOME to a shorter one");
    }
    Disk.openFolder(requireNonNull(socket.getParent()));
    if (answers()) {
      throw new Failure(
          "another server or agent answers at " + socket + "; stop it, or change server.socket");
    }
    if (Files.isRegularFile(socket) || Files.isDirectory(socket)) {
      throw new Failure(socket + " exists and is no socket; change server.socket");
    }
    Files.deleteIfExists(socket);
  }

  @Override
  public String toString() {
    return socket.toString();
  }
}
