package org.gpuacct.server.api;

import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import org.eclipse.jetty.util.InetAddressSet;
import org.jspecify.annotations.Nullable;

/**
 * How browsers and Prometheus reach the server.
 *
 * @param url where users find the pages, with no slash at its end; null for the server's own port
 * @param proxies the addresses and networks whose word on a user counts
 * @param proxySecret what they must send too; null only where there are none
 * @param hasOpenMetrics whether anyone may read the totals and the health among the metrics
 */
public record WebSettings(
    @Nullable URI url,
    List<String> proxies,
    String userHeader,
    @Nullable String proxySecret,
    boolean hasOpenMetrics) {
  static final String SECRET_HEADER = "Gpuacct-Proxy-Secret";

  /** A name would leave the trust to whoever answers for it. */
  public static boolean isNetwork(String text) {
    try {
      InetAddress _ = InetAddress.ofLiteral(text.split("/", 2)[0]);
      return new InetAddressSet().add(text);
    } catch (IllegalArgumentException isNone) {
      return false;
    }
  }

  /** Empty, or a slash and more. */
  public String prefix() {
    return url == null ? "" : url.getRawPath();
  }

  boolean isProxy(InetAddress address) {
    InetAddressSet set = new InetAddressSet();
    set.addAll(proxies);
    return set.test(address);
  }
}
