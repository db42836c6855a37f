package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Secrets;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;

/** The server's key and certificate. */
public record ServerCertificate(PrivateKey key, List<X509Certificate> chain) {
  /** The name of the server's own, in its folder. */
  public static final String FILE = "identity.pem";

  /**
   * RFC 5280's date for a certificate with no end. Hosts trust the key, whatever their clocks say.
   */
  private static final Instant NEVER = Instant.parse("9999-12-31T23:59:59Z");

  /** The server's own, which is made at its first start. */
  static ServerCertificate own(Path file) throws IOException {
    if (!Files.exists(file)) {
      Disk.replace(file, make().getBytes(US_ASCII), "rw-------");
    }
    return read(file, file);
  }

  static ServerCertificate read(Path certificateFile, Path keyFile) {
    try {
      List<X509Certificate> chain = new ArrayList<>();
      for (Object part : parts(certificateFile)) {
        if (part instanceof X509CertificateHolder certificate) {
          chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
        }
      }
      PrivateKeyInfo key =
          parts(keyFile).stream()
              .map(part -> part instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : part)
              .filter(PrivateKeyInfo.class::isInstance)
              .map(PrivateKeyInfo.class::cast)
              .findFirst()
              .orElseThrow(
                  () ->
                      new Failure(
                          keyFile
                              + " holds no private key; server.key needs one in PEM, with no passphrase"));
      if (chain.isEmpty()) {
        throw new Failure(
            certificateFile + " holds no certificate; server.certificate needs one in PEM");
      }
      ServerCertificate identity =
          new ServerCertificate(
              new JcaPEMKeyConverter()
                  .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
                  .getPrivateKey(key),
              chain);
      if (!identity.isPair()) {
        throw new Failure(
            "the key in "
                + keyFile
                + " is not that of the first certificate in "
                + certificateFile
                + "; put the server's own certificate first");
      }
      return identity;
    } catch (IOException | GeneralSecurityException e) {
      throw new Failure(
          "the server's certificate cannot be read ("
              + Failure.reason(e)
              + "); check server.certificate and server.key",
          e);
    }
  }

  SSLContext context() {
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      char[] password = Secrets.hex(8).toCharArray();
      store.setKeyEntry("server", key, password, chain.toArray(X509Certificate[]::new));
      KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
      keys.init(store, password);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), new TrustManager[0], null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new Failure(
          "the server's certificate cannot be used ("
              + Failure.reason(e)
              + "); give its chain in order, the server's own first",
          e);
    }
  }

  private boolean isPair() throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    byte[] signed = signature.sign();
    try {
      signature.initVerify(chain.getFirst().getPublicKey());
      return signature.verify(signed);
    } catch (GeneralSecurityException ofAnotherKind) {
      return false;
    }
  }

  private static List<Object> parts(Path file) throws IOException {
    List<Object> parts = new ArrayList<>();
    try (PEMParser parser = new PEMParser(new StringReader(TextInput.ofSmallFile(file)))) {
      for (Object part; (part = parser.readObject()) != null; ) {
        parts.add(part);
      }
    } catch (IllegalStateException notBase64) {
      throw new IOException(file + " is damaged", notBase64);
    }
    return parts;
  }

  @SuppressWarnings("JavaUtilDate") // The library takes no other.
  private static String make() throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter pem = new JcaPEMWriter(text)) {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      KeyPair pair = generator.generateKeyPair();
      X500Name name = new X500Name("CN=gpuacct");
      pem.writeObject(new JcaPKCS8Generator(pair.getPrivate(), null));
      pem.writeObject(
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(Secrets.hex(16), 16),
                  Date.from(Instant.EPOCH),
                  Date.from(NEVER),
                  name,
                  pair.getPublic())
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate())));
    } catch (GeneralSecurityException | OperatorCreationException everyJdkCan) {
      throw new IllegalStateException(everyJdkCan);
    }
    return text.toString();
  }
}
