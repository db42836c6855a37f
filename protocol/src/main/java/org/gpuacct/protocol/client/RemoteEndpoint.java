package org.gpuacct.protocol.client;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.gpuacct.host.Munge;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** A server on the network. */
public final class RemoteEndpoint implements Endpoint {
  private static final int CONNECT_LIMIT_MS = 5_000;

  private final ServerAddress server;
  private final @Nullable Tls tls;
  private final Supplier<String> authorization;

  private RemoteEndpoint(ServerAddress server, Supplier<String> authorization) {
    this.server = server;
    this.tls = server.usesTls() ? new Tls(server) : null;
    this.authorization = authorization;
  }

  public static Endpoint withToken(Token token) {
    return of(token.server(), () -> "Bearer " + token.secret());
  }

  /** A credential is good for one request. */
  public static Endpoint withMunge(ServerAddress server) {
    return of(server, () -> "Munge " + Munge.encode());
  }

  /** For a token that the cluster itself has issued, which it may renew at any time. */
  public static Endpoint withClustersToken(
      ServerAddress server, String cluster, Supplier<String> token) {
    return of(server, () -> String.join(" ", IdentityProvider.SCHEME, cluster, token.get()));
  }

  private static Endpoint of(ServerAddress servers, Supplier<String> authorization) {
    List<Endpoint> all = new ArrayList<>();
    for (ServerAddress one : servers.each()) {
      all.add(new RemoteEndpoint(one, authorization));
    }
    return all.size() == 1 ? all.getFirst() : new Failover(all);
  }

  @Override
  public Connection connect() {
    Socket plain = new Socket(java.net.Proxy.NO_PROXY);
    try {
      plain.connect(new InetSocketAddress(server.host(), server.port()), CONNECT_LIMIT_MS);
      plain.setTcpNoDelay(true);
      plain.setSoTimeout(2 * CONNECT_LIMIT_MS);
      Socket socket = tls == null ? plain : tls.over(plain);
      plain.setSoTimeout(Connection.SILENCE_LIMIT_MS);
      return new TcpConnection(plain, socket);
    } catch (IOException e) {
      try {
        plain.close();
      } catch (IOException also) {
        e.addSuppressed(also);
      }
      throw new Failure(
          "the server at "
              + server.url()
              + " cannot be reached ("
              + (e instanceof UnknownHostException ? "no such host" : Failure.reason(e))
              + "); try again later, or ask the admin whether `gpuacct server` runs there",
          e);
    }
  }

  @Override
  public Optional<String> authorization() {
    return Optional.of(authorization.get());
  }

  @Override
  public String toString() {
    return server.url();
  }
}
