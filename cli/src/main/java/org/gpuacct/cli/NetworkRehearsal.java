package org.gpuacct.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLServerSocketFactory;
import org.gpuacct.host.NativeCalls;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.RemoteEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.client.Token;

/**
 * Does what a command does for a server on another host, against a listener of its own, so that
 * those classes are cached too.
 */
final class NetworkRehearsal {
  private NetworkRehearsal() {}

  /** The JVM's default key store must hold a key with this certificate. */
  static void run(Path certificate) throws IOException, GeneralSecurityException {
    try (Arena arena = Arena.ofConfined()) {
      // MUNGE is called in this way.
      NativeCalls.library("libc.so.6")
          .ifPresent(
              library ->
                  NativeCalls.call(
                      library.findOrThrow("strlen"), arena.allocateFrom("x").address()));
      NativeCalls.libc(
          "free", arena.allocate(ValueLayout.ADDRESS).get(ValueLayout.ADDRESS, 0).address());
    }
    try (InputStream in = Files.newInputStream(certificate);
        ServerSocket listener =
            SSLServerSocketFactory.getDefault()
                .createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Thread.ofPlatform().daemon().start(() -> answer(listener));
      ServerAddress address =
          new ServerAddress(
              "https://127.0.0.1:" + listener.getLocalPort(),
              ServerAddress.pinOf(
                  (X509Certificate)
                      CertificateFactory.getInstance("X.509").generateCertificate(in)));
      new ServerClient(RemoteEndpoint.withToken(new Token(Token.Role.LOGIN, address, "none")))
          .call(Route.get("health"), QueryString.NONE);
    }
  }

  private static void answer(ServerSocket listener) {
    try (Socket client = listener.accept()) {
      client
          .getOutputStream()
          .write("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
      client.getInputStream().readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
