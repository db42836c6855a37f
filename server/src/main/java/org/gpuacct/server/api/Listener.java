package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.javalin.Javalin;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.unixdomain.server.UnixDomainServerConnector;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Disk;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.query.Jobs;
import org.jspecify.annotations.Nullable;

/** Serves the routes on a Unix socket that every user can reach, and on a TCP port. */
public final class Listener implements AutoCloseable {
  private static final long MAX_REQUEST_BYTES = 16 << 20;

  /** The kernel's limit. */
  private static final int MAX_SOCKET_PATH_BYTES = 106;

  private final Javalin javalin;

  private Listener(Javalin javalin) {
    this.javalin = javalin;
  }

  public static Listener start(
      Path socket, @Nullable InetSocketAddress address, Ingest ingest, Jobs jobs, Outbox outbox)
      throws IOException {
    clear(socket);
    Routes routes = new Routes(ingest, jobs, outbox, Files.getOwner(Path.of("/proc/self")));
    Javalin javalin =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              config.http.maxRequestSize = MAX_REQUEST_BYTES;
              routes.addTo(config.routes);
              config.jetty.addConnector(
                  (server, http) -> {
                    UnixDomainServerConnector connector =
                        new UnixDomainServerConnector(server, new HttpConnectionFactory(http));
                    connector.setUnixDomainPath(socket);
                    connector.setAcceptQueueSize(1024);
                    return connector;
                  });
              if (address != null) {
                config.jetty.addConnector(
                    (server, http) -> {
                      ServerConnector connector =
                          new ServerConnector(server, new HttpConnectionFactory(http));
                      connector.setHost(address.getHostString());
                      connector.setPort(address.getPort());
                      return connector;
                    });
              }
            });
    try {
      javalin.start();
    } catch (JavalinException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new Failure(
          "the server cannot listen ("
              + Failure.reason(cause)
              + (cause.getCause() == null ? "" : ": " + Failure.reason(cause.getCause()))
              + "); stop what is there, or change server.listen",
          e);
    }
    Disk.setRights(socket, "rw-rw-rw-");
    return new Listener(javalin);
  }

  /** Removes the socket that a killed server left, but not one that still answers. */
  private static void clear(Path socket) throws IOException {
    if (socket.toString().getBytes(UTF_8).length > MAX_SOCKET_PATH_BYTES) {
      throw new Failure(
          "the path "
              + socket
              + " is too long for a socket; set server.socket or GPUACCT_HOME to a shorter one");
    }
    Disk.openFolder(requireNonNull(socket.getParent()));
    try (SocketChannel _ = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      throw new Failure(
          "another server answers at " + socket + "; stop it, or change server.socket");
    } catch (IOException nobodyListens) {
      if (Files.isRegularFile(socket) || Files.isDirectory(socket)) {
        throw new Failure(socket + " exists and is no socket; change server.socket", nobodyListens);
      }
      Files.deleteIfExists(socket);
    }
  }

  @Override
  public void close() {
    javalin.stop();
  }
}
