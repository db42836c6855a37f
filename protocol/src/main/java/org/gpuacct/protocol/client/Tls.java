package org.gpuacct.protocol.client;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** The client's side of TLS. A class of its own, so that only those who need it load it. */
public final class Tls {
  /** The JDK's own list lacks the authorities that a site has added to its system. */
  private static final List<String> SYSTEM_AUTHORITIES =
      List.of(
          "/etc/ssl/certs/ca-certificates.crt",
          "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/ca-bundle.pem");

  private final ServerAddress server;
  private final SSLContext context;

  Tls(ServerAddress server) {
    this.server = server;
    context = context(server.pin());
  }

  /** Trusts one key or, with no pin, the system's authorities. */
  public static SSLContext context(@Nullable String pin) {
    try {
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(
          new KeyManager[0],
          pin == null ? authorities() : new TrustManager[] {new Pinned(pin)},
          null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new Failure(
          "the trusted certificates cannot be read ("
              + Failure.reason(e)
              + "); check SSL_CERT_FILE",
          e);
    }
  }

  Socket over(Socket plain) throws IOException {
    SSLSocket socket =
        (SSLSocket)
            context.getSocketFactory().createSocket(plain, server.host(), server.port(), true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setProtocols(new String[] {"TLSv1.3"});
    parameters.setEndpointIdentificationAlgorithm(server.pin() == null ? "HTTPS" : null);
    socket.setSSLParameters(parameters);
    try {
      socket.startHandshake();
      return socket;
    } catch (SSLException e) {
      if (!(e.getCause() instanceof CertificateException)) {
        throw e;
      }
      plain.close();
      throw new Failure(
          server.pin() != null
              ? "the server at "
                  + server.url()
                  + " has another key than the one pinned here; if it was set up anew, the admin renews this host's token or server.pin"
              : "the certificate of "
                  + server.url()
                  + " is not trusted, has expired or names another host; the admin sets server.pin, or adds its authority to this system",
          e);
    }
  }

  private static TrustManager[] authorities() throws GeneralSecurityException, IOException {
    Optional<String> file =
        Optional.ofNullable(System.getenv("SSL_CERT_FILE"))
            .or(
                () ->
                    SYSTEM_AUTHORITIES.stream()
                        .filter(path -> Files.isReadable(Path.of(path)))
                        .findFirst());
    KeyStore store = null;
    if (file.isPresent()) {
      store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      try (InputStream in = Files.newInputStream(Path.of(file.get()))) {
        for (Certificate authority :
            CertificateFactory.getInstance("X.509").generateCertificates(in)) {
          store.setCertificateEntry(String.valueOf(store.size()), authority);
        }
      }
    }
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return factory.getTrustManagers();
  }

  private record Pinned(String pin) implements X509TrustManager {
    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      if (!ServerAddress.pinOf(chain[0]).equals(pin)) {
        throw new CertificateException("not the pinned key");
      }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      throw new CertificateException("this is a client");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
