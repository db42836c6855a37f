package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import io.javalin.Javalin;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.nio.file.Path;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.unixdomain.server.UnixDomainServerConnector;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.LocalEndpoint;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.host.Disk;
import org.jspecify.annotations.Nullable;

/** Serves the routes on a Unix socket that every user can reach, and on a TCP port. */
public final class Listener implements AutoCloseable {
  private static final long MAX_REQUEST_BYTES = 16 << 20;

  /** An agent keeps its connection from one sample to the next, which may take a minute. */
  private static final long IDLE_LIMIT_MS = 150_000;

  private final Javalin javalin;
  private final @Nullable Port port;

  private Listener(Javalin javalin, @Nullable Port port) {
    this.javalin = javalin;
    this.port = port;
  }

  public static Listener start(Path socket, @Nullable Network network, Path folder, Routes routes)
      throws IOException {
    new LocalEndpoint(socket).clear();
    Port port = network == null ? null : new Port(network, folder);
    Javalin javalin =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              config.http.maxRequestSize = MAX_REQUEST_BYTES;
              routes.addTo(config.routes, () -> addressOf(port));
              config.jetty.addConnector(
                  (server, http) -> {
                    UnixDomainServerConnector connector =
                        new UnixDomainServerConnector(server, new HttpConnectionFactory(http));
                    connector.setUnixDomainPath(socket);
                    connector.setAcceptQueueSize(1024);
                    connector.setIdleTimeout(IDLE_LIMIT_MS);
                    return connector;
                  });
              if (port != null) {
                config.jetty.addConnector(
                    (server, http) -> {
                      ServerConnector connector = port.connector(server, http);
                      connector.setAcceptQueueSize(1024);
                      connector.setIdleTimeout(IDLE_LIMIT_MS);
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
    return new Listener(javalin, port);
  }

  public void reload() {
    if (port != null) {
      port.reload();
    }
  }

  private static ServerAddress addressOf(@Nullable Port port) {
    if (port == null) {
      throw new Refusal(
          Refusal.CONFLICT,
          "the demo's server has no port for other hosts; start a real one with `gpuacct server`");
    }
    return port.address();
  }

  @Override
  public void close() {
    javalin.stop();
  }
}
