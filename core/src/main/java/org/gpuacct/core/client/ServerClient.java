package org.gpuacct.core.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import org.gpuacct.core.Failure;

/**
 * HTTP over the server's Unix socket, which the JDK's own client cannot use. It speaks HTTP/1.0, so
 * that an answer is never chunked.
 */
public final class ServerClient {
  private static final long SILENCE_LIMIT_MS = 20_000;
  private static final int MAX_ANSWER_BYTES = 256 << 20;
  private static final String LENGTH_HEADER = "content-length:";

  private final Path socket;

  public ServerClient(Path socket) {
    this.socket = socket;
  }

  public static String escape(String parameter) {
    return URLEncoder.encode(parameter, UTF_8);
  }

  /** Returns the answer's body, or throws a {@link Failure} with the server's own sentence. */
  public byte[] get(String route) {
    return call("GET", route, new byte[0]);
  }

  public byte[] post(String route, byte[] body) {
    return call("POST", route, body);
  }

  private byte[] call(String method, String route, byte[] body) {
    String head =
        method
            + " "
            + route
            + " HTTP/1.0\r\nHost: localhost\r\nAccept: text/plain\r\nContent-Length: "
            + body.length
            + "\r\n\r\n";
    byte[] headBytes = head.getBytes(US_ASCII);
    ByteBuffer request =
        ByteBuffer.allocate(headBytes.length + body.length).put(headBytes).put(body).flip();
    try (SocketChannel channel = connect()) {
      return bodyOf(exchange(channel, request));
    } catch (IOException e) {
      throw new Failure(
          "the server at "
              + socket
              + " gave no answer ("
              + Failure.reason(e)
              + "); see its log, and try again",
          e);
    }
  }

  private SocketChannel connect() {
    try {
      return SocketChannel.open(UnixDomainSocketAddress.of(socket));
    } catch (IOException e) {
      if (Failure.reason(e).contains("Permission denied")) {
        throw new Failure(
            "no permission for "
                + socket
                + "; its folder must be open to you, or GPUACCT_HOME name your own server's",
            e);
      }
      throw new Failure(
          "no server can be reached at "
              + socket
              + " ("
              + Failure.reason(e)
              + "); start one with `gpuacct up`, or set GPUACCT_HOME to the folder of the one that runs",
          e);
    }
  }

  private static byte[] exchange(SocketChannel channel, ByteBuffer request) throws IOException {
    channel.configureBlocking(false);
    try (Selector selector = Selector.open()) {
      SelectionKey key = channel.register(selector, SelectionKey.OP_WRITE);
      while (request.hasRemaining()) {
        if (channel.write(request) == 0) {
          awaitReady(selector);
        }
      }
      key.interestOps(SelectionKey.OP_READ);
      ByteArrayOutputStream answer = new ByteArrayOutputStream();
      byte[] block = new byte[8192];
      for (int count; (count = channel.read(ByteBuffer.wrap(block))) >= 0; ) {
        if (count == 0) {
          awaitReady(selector);
        }
        answer.write(block, 0, count);
        if (answer.size() > MAX_ANSWER_BYTES) {
          throw new IOException("more than " + MAX_ANSWER_BYTES + " bytes came");
        }
      }
      return answer.toByteArray();
    }
  }

  private static void awaitReady(Selector selector) throws IOException {
    if (selector.select(SILENCE_LIMIT_MS) == 0) {
      throw new IOException("silent for " + SILENCE_LIMIT_MS / 1000 + " s");
    }
    selector.selectedKeys().clear();
  }

  private static byte[] bodyOf(byte[] answer) throws IOException {
    String start = new String(answer, 0, Math.min(answer.length, 4096), ISO_8859_1);
    int headEnd = start.indexOf("\r\n\r\n");
    if (headEnd < 0 || !start.startsWith("HTTP/1.")) {
      throw new IOException("the connection closed early");
    }
    byte[] body = Arrays.copyOfRange(answer, headEnd + 4, answer.length);
    String head = start.substring(0, headEnd + 2).toLowerCase(Locale.ROOT);
    if (head.contains(LENGTH_HEADER)
        && !head.contains(LENGTH_HEADER + " " + body.length + "\r\n")) {
      throw new IOException("the connection closed early");
    }
    if (!start.startsWith("2", "HTTP/1.1 ".length())) {
      throw new Failure(new String(body, UTF_8).strip());
    }
    return body;
  }
}
