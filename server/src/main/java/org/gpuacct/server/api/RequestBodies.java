package org.gpuacct.server.api;

import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.io.EndPoint;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.HttpRefusal;

/** Reads a request's body, and refuses one that is too large or comes too slowly. */
final class RequestBodies {
  static final int MOST_OF_A_USER_BYTES = RequestLimits.SMALL_BODY_BYTES;

  /** For agents, stewards and admins. */
  static final int MOST_OF_A_HOST_BYTES = 16 << 20;

  private static final long PATIENCE_MS = 10_000;
  private static final long LEAST_BYTES_PER_MS = 16;

  private RequestBodies() {}

  /**
   * Negative where it is not known. Only a POST has a body, since anyone may send a GET, and one
   * whose body never ends would keep a thread.
   */
  static long declaredBytes(Context context) {
    return context.method().equals(HandlerType.POST) ? context.req().getContentLengthLong() : 0;
  }

  static byte[] read(Context context, int mostBytes) {
    long declaredBytes = declaredBytes(context);
    if (declaredBytes == 0) {
      return new byte[0];
    }
    refuseAbove(mostBytes, declaredBytes);
    EndPoint link = Authenticator.connection(context).getConnection().getEndPoint();
    long usualMs = link.getIdleTimeout();
    long startMs = Clocks.SYSTEM.monotonicMs();
    link.setIdleTimeout(PATIENCE_MS);
    try {
      InputStream in = context.bodyInputStream();
      ByteArrayOutputStream body = new ByteArrayOutputStream();
      byte[] block = new byte[4_096];
      for (int count; (count = in.read(block)) >= 0; ) {
        body.write(block, 0, count);
        refuseAbove(mostBytes, body.size());
        if (Clocks.SYSTEM.monotonicMs() - startMs
            > PATIENCE_MS + body.size() / LEAST_BYTES_PER_MS) {
          throw tooSlow();
        }
      }
      return body.toByteArray();
    } catch (IOException e) {
      throw e.getCause() instanceof TimeoutException
          ? tooSlow()
          : new HttpRefusal(HttpRefusal.BAD_REQUEST, "the request's body ends early");
    } finally {
      link.setIdleTimeout(usualMs);
    }
  }

  private static void refuseAbove(int mostBytes, long bytes) {
    if (bytes > mostBytes) {
      throw new HttpRefusal(
          HttpRefusal.TOO_LARGE, "a request's body may have " + mostBytes + " bytes");
    }
  }

  private static HttpRefusal tooSlow() {
    return new HttpRefusal(
        HttpRefusal.TOO_SLOW,
        "the request's body came too slowly; check the network, and send it again");
  }
}
