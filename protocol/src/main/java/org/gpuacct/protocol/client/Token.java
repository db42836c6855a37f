package org.gpuacct.protocol.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;

/** All that a host needs to join: where the server is, how to know it, and a secret. */
public record Token(Role role, ServerAddress server, String secret) {
  private static final String PREFIX = "gpuacct_";
  private static final Pattern WORD = Pattern.compile(PREFIX + "([\\w-]+)");
  private static final int VERSION = 1;
  private static final int CHECK_DIGITS = 8;

  /** What the host is. The server goes by its own record of that. */
  public enum Role {
    /** Sends samples, and vouches for users as far as the node's own jobs go. */
    NODE,
    /** A node that also speaks for the cluster's scheduler, and vouches as a login node does. */
    STEWARD,
    /** Only vouches for users. */
    LOGIN;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** One word, which ends in a checksum. */
  public String encode() {
    byte[] bytes =
        new Encoder()
            .number(VERSION)
            .text(role.name())
            .text(server.url())
            .optionalText(server.pin())
            .text(secret)
            .toBytes();
    String body = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    return PREFIX + body + checksum(body);
  }

  /** Finds the word in a text, where quotes or a mail's line breaks do no harm. */
  public static Optional<Token> find(String text) {
    return Stream.of(text, text.replaceAll("\\s", ""))
        .flatMap(form -> WORD.matcher(form).results())
        .flatMap(word -> decode(word.group(1)).stream())
        .findFirst();
  }

  private static Optional<Token> decode(String word) {
    String body = word.substring(0, Math.max(0, word.length() - CHECK_DIGITS));
    if (body.isEmpty() || !word.endsWith(checksum(body))) {
      return Optional.empty();
    }
    Decoder in = new Decoder(Base64.getUrlDecoder().decode(body)).version("token", VERSION);
    return Optional.of(
        new Token(
            Role.valueOf(in.text()), new ServerAddress(in.text(), in.optionalText()), in.text()));
  }

  private static String checksum(String body) {
    CRC32 crc = new CRC32();
    crc.update(body.getBytes(US_ASCII));
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }

  @Override
  public String toString() {
    return "a " + role.word() + " token for " + server.url();
  }
}
