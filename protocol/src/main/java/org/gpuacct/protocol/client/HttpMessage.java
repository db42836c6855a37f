package org.gpuacct.protocol.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Locale;

/**
 * One request or answer of HTTP/1.0, which is never chunked.
 *
 * @param head its first line and its headers, each with its line end
 */
public record HttpMessage(String head, ByteArrayOutputStream body) {
  private static final int MAX_HEAD_BYTES = 16 << 10;
  private static final String LENGTH = "\r\ncontent-length:";

  /** Throws {@link EOFException} if the other end had closed the link before. */
  public static HttpMessage read(Connection link, int maxBodyBytes) throws IOException {
    byte[] block = new byte[2048];
    StringBuilder start = new StringBuilder();
    while (start.indexOf("\r\n\r\n") < 0) {
      int count = link.read(block);
      if (count < 0 || start.length() > MAX_HEAD_BYTES) {
        throw new EOFException("the connection closed early");
      }
      start.append(new String(block, 0, count, ISO_8859_1));
    }
    int bodyAt = start.indexOf("\r\n\r\n") + 4;
    String head = start.substring(0, bodyAt - 2);
    long length = length(head);
    if (length > maxBodyBytes) {
      throw new IOException("more than " + maxBodyBytes + " bytes came");
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    body.writeBytes(start.substring(bodyAt).getBytes(ISO_8859_1));
    while (body.size() < length) {
      int count = link.read(block);
      if (count < 0) {
        throw new IOException("the connection closed early");
      }
      body.write(block, 0, count);
    }
    return new HttpMessage(head, body);
  }

  /** Sends a first line and headers, to which the length is added, and a body. */
  public static void write(Connection link, String head, byte[] body) throws IOException {
    byte[] start = (head + "Content-Length: " + body.length + "\r\n\r\n").getBytes(ISO_8859_1);
    byte[] all = ByteBuffer.allocate(start.length + body.length).put(start).put(body).array();
    link.write(all, all.length);
  }

  public static String requestHead(Endpoint server, String method, String target) {
    return method
        + " "
        + target
        + " HTTP/1.0\r\nHost: localhost\r\n"
        + server.authorization().map(value -> "Authorization: " + value + "\r\n").orElse("");
  }

  private static long length(String head) throws IOException {
    int at = head.toLowerCase(Locale.ROOT).indexOf(LENGTH);
    try {
      return at < 0
          ? 0
          : Long.parseLong(
              head.substring(at + LENGTH.length(), head.indexOf('\r', at + 1)).strip());
    } catch (NumberFormatException e) {
      throw new IOException("the length of a message is no number, or too large", e);
    }
  }
}
