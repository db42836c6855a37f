package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import jdk.net.ExtendedSocketOptions;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Right;

/** Finds what a request shows of its sender, and has {@link Access} judge it. */
public record Authenticator(Access access, Supplier<WebSettings> web, RequestLimits limits) {
  /** Whether it shows anything at all. */
  public boolean isAnonymous(Context context) throws IOException {
    return peer(context).isEmpty()
        && proxiedUser(context).isEmpty()
        && context.header("Authorization") == null
        && session(context).isEmpty();
  }

  /** A proxy comes before a token, since it may pass on a credential of its own. */
  public Caller of(Context context) throws IOException {
    return peer(context)
        .map(access::onThisHost)
        .or(
            () ->
                proxiedUser(context).map(user -> access.behindProxy(user, web.get().userHeader())))
        .or(
            () ->
                hasToken(context)
                    ? Optional.empty()
                    : session(context)
                        .flatMap(secret -> access.withSession(secret, place(context))))
        .orElseGet(() -> overNetwork(context));
  }

  /** The same, and quicker for a node that sends samples. */
  public Caller of(Context context, Right right) throws IOException {
    Optional<Caller> sender =
        right == Right.SEND_SAMPLES
                && context.header(Route.USER_HEADER) == null
                && peer(context).isEmpty()
                && !isProxied(context)
            ? access.asSender(context.header("Authorization"), context.req().getRemoteAddr())
            : Optional.empty();
    return sender.isPresent() ? sender.get() : of(context);
  }

  public static Optional<String> session(Context context) {
    return Optional.ofNullable(context.cookie(cookieName(context)));
  }

  /** From where a session holds: one user of this host, or with the empty text anywhere. */
  public static String place(Context context) {
    return LoopbackUser.uid(connection(context)).orElse("");
  }

  /** Browsers keep one set of cookies for all ports of a host. */
  public static String cookieName(Context context) {
    return "gpuacct_" + context.req().getLocalPort();
  }

  /** A browser says where a request comes from, and no page can make it lie. */
  static void refuseOtherSites(Context context) {
    String site = context.header("Sec-Fetch-Site");
    String origin = context.header("Origin");
    boolean isOwn =
        site != null
            ? site.equals("same-origin") || site.equals("none")
            : origin == null || origin.endsWith("://" + context.header("Host"));
    if (!isOwn) {
      throw new HttpRefusal(
          HttpRefusal.FORBIDDEN, "another site's page sent this request; use gpuacct's own");
    }
  }

  private static boolean hasToken(Context context) {
    String value = context.header("Authorization");
    return value != null && value.matches("(?i)(Bearer|Munge|" + IdentityProvider.SCHEME + ") .*");
  }

  private Caller overNetwork(Context context) {
    if (!hasToken(context) && context.header("Sec-Fetch-Site") != null) {
      throw new HttpRefusal(
          HttpRefusal.UNKNOWN_CALLER,
          "you are signed out; run `gpuacct web` on a login node, and open its link");
    }
    String vouched = context.header(Route.USER_HEADER);
    try {
      return access.overNetwork(
          context.header("Authorization"),
          vouched == null ? null : URLDecoder.decode(vouched, UTF_8),
          context.req().getRemoteAddr());
    } catch (IllegalArgumentException badEscape) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST,
          Route.USER_HEADER + " must be a user's name, escaped as in a URL");
    }
  }

  private Optional<String> proxiedUser(Context context) {
    WebSettings settings = web.get();
    List<String> users = Collections.list(context.req().getHeaders(settings.userHeader()));
    if (users.isEmpty()
        || users.equals(List.of(""))
        || !(connection(context).getRemoteSocketAddress() instanceof InetSocketAddress from
            && settings.isProxy(from.getAddress()))) {
      return Optional.empty();
    }
    String secret = settings.proxySecret();
    if (secret == null
        || !MessageDigest.isEqual(
            secret.getBytes(UTF_8),
            requireNonNullElse(context.header(WebSettings.SECRET_HEADER), "").getBytes(UTF_8))) {
      throw new HttpRefusal(
          HttpRefusal.FORBIDDEN,
          "the proxy must send the text of web.proxy_secret_file as "
              + WebSettings.SECRET_HEADER
              + "; tell the admin");
    }
    if (users.size() > 1 || users.getFirst().contains(",")) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST,
          settings.userHeader()
              + " names several users; the proxy must replace what the browser sends");
    }
    return Optional.of(new String(users.getFirst().getBytes(ISO_8859_1), UTF_8));
  }

  private static Optional<String> peer(Context context) throws IOException {
    return connection(context).getConnection().getEndPoint().getTransport()
                instanceof SocketChannel channel
            && channel.getLocalAddress() instanceof UnixDomainSocketAddress
        ? Optional.of(channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName())
        : Optional.empty();
  }

  static ConnectionMetaData connection(Context context) {
    return ServletContextRequest.getServletContextRequest(context.req()).getConnectionMetaData();
  }

  /** Whether the site's single sign-on names the user, which no session overrules. */
  public boolean isProxied(Context context) {
    return proxiedUser(context).isPresent();
  }
}
