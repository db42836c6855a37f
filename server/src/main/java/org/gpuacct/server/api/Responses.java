package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HttpResponseException;
import java.io.BufferedWriter;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Rejection;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.format.FormatException;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Sends answers. A refusal's body is one sentence. */
public final class Responses {
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .build();

  /** A full disk fails thousands of requests a second, and a line a minute is enough. */
  private record LoggedFault(String line, long minute) {}

  private static final AtomicReference<LoggedFault> LAST_LOGGED =
      new AtomicReference<>(new LoggedFault("", 0));

  private Responses() {}

  /** An answer is sent as it is if it is bytes, as a line if it is text, and else as JSON. */
  static void send(Context context, int status, Object answer) {
    context.status(status);
    switch (answer) {
      case byte[] bytes -> send(context, "application/octet-stream", bytes);
      case String line -> send(context, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
      case Answer.Page(List<?> items, String next) -> {
        if (next != null) {
          context.header("Link", "<" + next + ">; rel=\"next\"");
        }
        send(context, status, items);
      }
      case Answer.Download(String fileName, Consumer<Writer> content) -> {
        describe(context, "text/csv; charset=utf-8");
        context.header("Content-Disposition", "attachment; filename=\"" + fileName + "\"");
        content.accept(
            new BufferedWriter(new OutputStreamWriter(context.outputStream(), UTF_8), 1 << 16));
      }
      default -> send(context, "application/json", JSON.writeValueAsBytes(answer));
    }
  }

  /**
   * With its length, a client can keep the connection, and tell when an answer is cut off. One that
   * asks for compression needs none.
   */
  public static void send(Context context, String type, byte[] body) {
    describe(context, type);
    if (!requireNonNullElse(context.header("Accept-Encoding"), "").contains("gzip")) {
      context.disableCompression().header("Content-Length", String.valueOf(body.length));
    }
    context.result(body);
  }

  /** The framework would answer HEAD with 200 wherever a GET is routed, whatever that says. */
  public static void addGet(RoutesConfig routes, String path, Handler handler) {
    routes.get(path, handler);
    routes.head(path, handler);
  }

  static void addRefusalsTo(RoutesConfig routes) {
    routes.exception(
        HttpRefusal.class, (e, context) -> send(context, e.status(), Failure.reason(e)));
    routes.exception(
        Rejection.class,
        (e, context) -> send(context, HttpRefusal.of(e).status(), Failure.reason(e)));
    routes.exception(
        HttpResponseException.class,
        (e, context) -> send(context, e.getStatus(), Failure.reason(e)));
    routes.exception(
        FormatException.class,
        (e, context) ->
            send(
                context,
                HttpRefusal.BAD_REQUEST,
                "the server cannot read that: " + e.getMessage()));
    routes.exception(Exception.class, (e, context) -> send(context, 500, failed(context, e)));
  }

  /** Logs a fault of the server's own, and returns what the caller is told. */
  public static String failed(Context context, Exception fault) {
    String line =
        context.path() + " failed: " + (fault instanceof Failure ? fault.getMessage() : fault);
    LoggedFault now = new LoggedFault(line, Clocks.SYSTEM.monotonicMs() / 60_000);
    if (!now.equals(LAST_LOGGED.getAndSet(now))) {
      Log.say(line);
    }
    return "the server failed; its log says why";
  }

  private static void describe(Context context, String type) {
    context.contentType(type).header("X-Content-Type-Options", "nosniff");
    if (!context.res().containsHeader("Cache-Control")) {
      context.header("Cache-Control", "no-store");
    }
  }
}
