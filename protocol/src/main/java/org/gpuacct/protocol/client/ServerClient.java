package org.gpuacct.protocol.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * Calls the server. The JDK's own client cannot use a Unix socket, and costs megabytes on every
 * node. A connection is kept, since a TLS handshake takes more CPU time than a sample.
 */
public final class ServerClient {
  private static final int MAX_ANSWER_BYTES = 256 << 20;
  private static final Pattern STATUS = Pattern.compile("HTTP/1\\.\\d (\\d{3})");

  private final Endpoint server;
  private final Deque<Connection> idle = new ArrayDeque<>();

  public ServerClient(Endpoint server) {
    this.server = server;
  }

  /** Returns the answer's body, or throws a {@link HttpRefusal} with the server's own sentence. */
  public byte[] call(Route route, QueryString parameters) {
    return call(route, parameters, new byte[0]);
  }

  public byte[] send(Route route, byte[] body) {
    return call(route, QueryString.NONE, body);
  }

  private byte[] call(Route route, QueryString parameters, byte[] body) {
    Connection kept = takeIdle();
    try {
      return exchange(kept != null ? kept : server.connect(), route, parameters, body);
    } catch (IOException e) {
      if (kept != null && !(e instanceof SocketTimeoutException)) {
        return call(route, parameters, body); // The server had closed it.
      }
      throw new Failure(
          "the server at "
              + server
              + " gave no answer ("
              + Failure.reason(e)
              + "); see its log, and try again",
          e);
    }
  }

  private byte[] exchange(Connection link, Route route, QueryString parameters, byte[] body)
      throws IOException {
    boolean isReusable = false;
    try {
      HttpMessage answer =
          ask(
              link,
              HttpMessage.requestHead(server, route.method(), route.path() + parameters.text())
                  + "Connection: keep-alive\r\n",
              body);
      if (!isOk(answer)) {
        Matcher status = STATUS.matcher(answer.head());
        if (!status.lookingAt()) {
          throw new IOException("it does not speak HTTP");
        }
        throw new HttpRefusal(
            Integer.parseInt(status.group(1)),
            answer.head().contains("text/plain")
                ? answer.body().toString(UTF_8).strip()
                : "the server at "
                    + server
                    + " refuses the request with status "
                    + status.group(1)
                    + "; shorten its arguments, or check that this is gpuacct's address");
      }
      isReusable = answer.head().contains("keep-alive");
      return answer.body().toByteArray();
    } finally {
      if (isReusable) {
        keep(link);
      } else {
        link.close();
      }
    }
  }

  /** A server that refuses a large body says why, and hangs up without reading it. */
  private static HttpMessage ask(Connection link, String head, byte[] body) throws IOException {
    try {
      HttpMessage.write(link, head, body);
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException e) {
      HttpMessage refusal = HttpMessage.read(link, MAX_ANSWER_BYTES);
      if (isOk(refusal)) {
        throw e;
      }
      return refusal;
    }
    return HttpMessage.read(link, MAX_ANSWER_BYTES);
  }

  private static boolean isOk(HttpMessage answer) {
    return answer.head().startsWith("200", "HTTP/1.x ".length());
  }

  private synchronized @Nullable Connection takeIdle() {
    return idle.pollLast();
  }

  private synchronized void keep(Connection link) {
    idle.add(link);
  }
}
