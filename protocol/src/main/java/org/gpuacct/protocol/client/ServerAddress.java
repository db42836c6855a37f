package org.gpuacct.protocol.client;

import java.net.URL;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.Secrets;
import org.jspecify.annotations.Nullable;

/**
 * The server's place on the network.
 *
 * @param url or several with commas between them, of servers that share a database and a key
 * @param pin the hash of its key; null where an authority has signed its certificate
 */
public record ServerAddress(String url, @Nullable String pin) {
  private static final Pattern URL =
      Pattern.compile("(https?)://([\\w.-]+|\\[[\\p{XDigit}:]+]):(\\d{1,5})");
  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[?::1]?");

  /** Whether it has a host and a port, and uses TLS unless it stays on this host. */
  public static boolean isUrl(String text) {
    Matcher url = URL.matcher(text);
    return url.matches()
        && Integer.parseInt(url.group(3)) <= 65_535
        && (url.group(1).equals("https") || isLoopback(url.group(2)));
  }

  public static boolean isLoopback(String host) {
    return LOOPBACK.matcher(host).matches();
  }

  /** A certificate that is made again for the same key keeps its pin. */
  public static String pinOf(X509Certificate certificate) {
    return "sha256:" + Secrets.sha256(certificate.getPublicKey().getEncoded());
  }

  /** One for each server. */
  public List<ServerAddress> each() {
    List<ServerAddress> all = new ArrayList<>();
    for (String one : url.split(",", -1)) {
      all.add(new ServerAddress(one, pin));
    }
    return all;
  }

  boolean usesTls() {
    return url.startsWith("https:");
  }

  String host() {
    return url.substring(url.indexOf("//") + 2, url.lastIndexOf(':'))
        .replace("[", "")
        .replace("]", "");
  }

  int port() {
    return Integer.parseInt(url.substring(url.lastIndexOf(':') + 1));
  }
}
