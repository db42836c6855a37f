package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.ServerAddress;
import org.jspecify.annotations.Nullable;

/** The TCP port. It speaks TLS unless it is on loopback. */
public final class TcpPort {
  private final NetworkSettings network;
  private final SslContextFactory.Server tls = new SslContextFactory.Server();
  private final LastingFault trouble = new LastingFault();
  private @Nullable ServerCertificate identity;
  private @Nullable ServerConnector connector;

  public TcpPort(NetworkSettings network, Path folder) throws IOException {
    this.network = network;
    if (network.usesTls()) {
      identity =
          network.certificate() == null
              ? ServerCertificate.own(folder.resolve(ServerCertificate.FILE))
              : sites();
      tls.setSslContext(identity.context());
    }
  }

  ServerConnector connector(org.eclipse.jetty.server.Server jetty, HttpConfiguration plain) {
    if (network.usesTls()) {
      HttpConfiguration secure = new HttpConfiguration(plain);
      // A pinned certificate names no host.
      secure.addCustomizer(new SecureRequestCustomizer(false));
      connector = new ServerConnector(jetty, tls, new HttpConnectionFactory(secure));
    } else {
      connector = new ServerConnector(jetty, new HttpConnectionFactory(plain));
    }
    connector.setHost(network.listen().getHostString());
    connector.setPort(network.listen().getPort());
    return connector;
  }

  /** A site's certificate is not pinned, since its key changes when it is renewed. */
  public ServerAddress address() {
    String host = network.listen().getHostString();
    String url =
        (network.usesTls() ? "https://" : "http://")
            + (host.matches("0\\.0\\.0\\.0|\\[::]") ? hostName() : host)
            + ":"
            + requireNonNull(connector).getLocalPort();
    return new ServerAddress(
        requireNonNullElse(network.url(), url),
        identity == null || network.certificate() != null
            ? null
            : ServerAddress.pinOf(identity.chain().getFirst()));
  }

  /** Takes up a renewed certificate. */
  public void reload() {
    if (network.certificate() == null) {
      return;
    }
    try {
      ServerCertificate renewed = sites();
      if (!renewed.equals(identity)) {
        SSLContext context = renewed.context();
        tls.reload(factory -> factory.setSslContext(context));
        identity = renewed;
      }
      trouble.clear("the server's certificate can be read again");
    } catch (Exception e) {
      trouble.report("the old certificate stays in use: " + Failure.reason(e));
    }
  }

  private ServerCertificate sites() {
    Path certificate = requireNonNull(network.certificate());
    return ServerCertificate.read(certificate, requireNonNullElse(network.key(), certificate));
  }

  private static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
