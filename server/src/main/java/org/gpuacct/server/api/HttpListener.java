package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.UnixOperatingSystemMXBean;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.compression.Gzip;
import io.javalin.config.RoutesConfig;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.server.AbstractConnector;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.unixdomain.server.UnixDomainServerConnector;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.LocalEndpoint;

/** Serves the routes on a Unix socket that every user can reach, and on a TCP port. */
public final class HttpListener implements AutoCloseable {
  /** A prefix may be one of these, and the proxy may have taken it off already. */
  private static final String PAGES = "/(jobs?|accounts?|cluster|sign-(in|out))";

  private static final long BYTES_PER_CONNECTION = 32 << 10;
  private static final long IDLE_LIMIT_WHEN_FULL_MS = 2_000;

  /** An agent keeps its connection from one sample to the next, which may take a minute. */
  private static final long IDLE_LIMIT_MS = 150_000;

  private final Javalin javalin;

  private HttpListener(Javalin javalin) {
    this.javalin = javalin;
  }

  /** Takes what adds the pages and the metrics. */
  public static HttpListener start(
      Path socket,
      TcpPort port,
      Supplier<WebSettings> web,
      Routes routes,
      Consumer<RoutesConfig> others)
      throws IOException {
    new LocalEndpoint(socket).clear();

    Javalin javalin =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              // Behind one more slash, a page's relative links would lead nowhere.
              config.router.ignoreTrailingSlashes = false;
              // The usual level takes longer than making a large job's series does.
              config.http.compressionStrategy = new CompressionStrategy(null, new Gzip(1));
              routes.addTo(config.routes);
              others.accept(config.routes);
              config.jetty.modifyHttpConfiguration(
                  http ->
                      http.addCustomizer(
                          (request, _) -> withoutPrefix(request, web.get().prefix())));
              config.jetty.addConnector(
                  (server, http) -> {
                    UnixDomainServerConnector connector =
                        new UnixDomainServerConnector(server, new HttpConnectionFactory(http));
                    connector.setUnixDomainPath(socket);
                    connector.setAcceptQueueSize(1024);
                    return limited(connector);
                  });
              config.jetty.addConnector(
                  (server, http) -> {
                    ServerConnector connector = port.connector(server, http);
                    connector.setAcceptQueueSize(1024);
                    return limited(connector);
                  });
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
    return new HttpListener(javalin);
  }

  /**
   * A connector takes as many connections as the heap and the limit on files have room for. Past
   * that, those that say nothing are closed, and an agent opens its own again.
   */
  private static Connector limited(AbstractConnector connector) {
    long files =
        ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getMaxFileDescriptorCount();
    long most = Math.min(Runtime.getRuntime().maxMemory() / BYTES_PER_CONNECTION, files * 2 / 5);
    NetworkConnectionLimit limit = new NetworkConnectionLimit(Math.toIntExact(most), connector);
    limit.setEndPointIdleTimeout(IDLE_LIMIT_WHEN_FULL_MS);
    connector.addBean(limit);
    connector.setIdleTimeout(IDLE_LIMIT_MS);
    return connector;
  }

  /** Some proxies take the prefix off, and others leave it on. */
  private static org.eclipse.jetty.server.Request withoutPrefix(
      org.eclipse.jetty.server.Request request, String prefix) {
    String path = requireNonNullElse(request.getHttpURI().getPath(), "");
    if (prefix.isEmpty()
        || !(path + "/").startsWith(prefix + "/")
        || (path.equals(prefix) && path.matches(PAGES))) {
      return request;
    }
    String rest = path.equals(prefix) ? "/" : path.substring(prefix.length());
    return org.eclipse.jetty.server.Request.serveAs(
        request, HttpURI.build(request.getHttpURI()).path(rest).asImmutable());
  }

  @Override
  public void close() {
    javalin.stop();
  }
}
