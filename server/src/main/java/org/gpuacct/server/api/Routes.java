package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.Handler;
import io.javalin.http.HttpResponseException;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobState;
import org.gpuacct.core.Notice;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.format.Questions;
import org.gpuacct.core.format.Shipment;
import org.gpuacct.core.format.Summaries;
import org.gpuacct.core.format.Survey;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AttemptFilter;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** The routes. A refusal's body is one sentence, which the command line shows as it is. */
final class Routes {
  private static final int DEFAULT_LIMIT = 100;
  private static final int MAX_NOTICE_BYTES = 16 << 10;

  private final Ingest ingest;
  private final Jobs jobs;
  private final Outbox outbox;
  private final UserPrincipal serverUser;
  private final JsonMapper json =
      JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();

  Routes(Ingest ingest, Jobs jobs, Outbox outbox, UserPrincipal serverUser) {
    this.outbox = outbox;
    this.ingest = ingest;
    this.jobs = jobs;
    this.serverUser = serverUser;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/v1/health", context -> context.result("ok\n"));
    routes.get("/api/v1/jobs", this::list);
    routes.get("/api/v1/job", this::find);
    routes.get("/api/v1/samples", this::samples);
    routes.get("/api/v1/unassigned", this::unassigned);
    routes.post(Notice.NO_GPU_ROUTE, this::noGpu);
    routes.post(
        Shipment.ROUTE,
        fromAgent(context -> ingest.accept(Shipment.decode(context.bodyAsBytes()))));
    routes.post(
        Survey.ROUTE, fromAgent(context -> ingest.accept(Survey.decode(context.bodyAsBytes()))));
    routes.post(
        Summaries.ROUTE,
        fromAgent(
            context ->
                context.result(
                    outbox.exchange(Summaries.Receipt.decode(context.bodyAsBytes())).encode())));
    routes.get(
        Questions.ROUTE,
        fromAgent(
            context ->
                context.result(
                    ingest
                        .questions(
                            required(context, "cluster"),
                            "true".equals(context.queryParam("urgent")))
                        .encode())));

    routes.exception(
        HttpResponseException.class,
        (e, context) -> refuse(context, e.getStatus(), Failure.reason(e)));
    routes.exception(
        FormatException.class,
        (e, context) -> refuse(context, 400, "the server cannot read that: " + e.getMessage()));
    routes.exception(
        Exception.class,
        (e, context) -> {
          Log.say(context.path() + " failed: " + e);
          refuse(context, 500, "the server failed; its log says why");
        });
  }

  private void list(Context context) throws IOException {
    Caller caller = caller(context);
    List<JobState> states =
        context.queryParams("state").stream()
            .map(
                word ->
                    JobState.of(word)
                        .orElseThrow(
                            () -> new BadRequestResponse("there is no state '" + word + "'")))
            .toList();
    long limit = requireNonNullElse(number(context, "limit"), (long) DEFAULT_LIMIT);
    if (limit < 1 || limit > Jobs.MAX_LISTED) {
      throw new BadRequestResponse("the limit must be 1 to " + Jobs.MAX_LISTED);
    }
    respond(
        context,
        jobs.list(
            new AttemptFilter(
                caller.ownerLimit(),
                context.queryParam("user"),
                number(context, "since_ms"),
                number(context, "until_ms"),
                states,
                (int) limit)));
  }

  private void find(Context context) throws IOException {
    Caller caller = caller(context);
    String id = required(context, "id");
    Long attempt = number(context, "attempt");
    List<JobReport> found =
        jobs.find(caller, id, attempt == null ? null : Math.clamp(attempt, 0, Integer.MAX_VALUE));
    if (found.isEmpty()) {
      throw new NotFoundResponse(
          (attempt == null ? "no GPU job " + id : "no attempt " + attempt + " of a GPU job " + id)
              + " is on record"
              + (caller.isAdmin() ? "" : " for " + caller.user())
              + "; `gpuacct jobs` lists those that are");
    }
    respond(context, found);
  }

  private void samples(Context context) throws IOException {
    context.result(
        jobs.samples(
                caller(context),
                requireNonNullElse(number(context, "record_id"), 0L),
                required(context, "uuid"))
            .orElseThrow(() -> new NotFoundResponse("no such GPU of such a job is on record")));
  }

  private void unassigned(Context context) throws IOException {
    if (!caller(context).maySeeUnassignedUse()) {
      throw new ForbiddenResponse(
          "only admins see unassigned use; `gpuacct job ID` tells of any on your own GPUs");
    }
    respond(context, jobs.unassigned(requireNonNullElse(number(context, "since_ms"), 0L)));
  }

  /** The subject is the server's, so that a user can cause one mail an hour at most. */
  private void noGpu(Context context) throws IOException {
    String user = caller(context).user();
    if (context.bodyAsBytes().length > MAX_NOTICE_BYTES) {
      throw new BadRequestResponse("a notice may have " + MAX_NOTICE_BYTES + " bytes");
    }
    ingest.accept(
        new Notice(
            "A job of " + user + " got no GPU",
            "A command run by " + user + " says:\n\n" + new String(context.bodyAsBytes(), UTF_8)));
  }

  private Handler fromAgent(Handler handler) {
    return context -> {
      if (!caller(context).maySendData()) {
        throw new ForbiddenResponse("only root and the server's own user may act as an agent");
      }
      handler.handle(context);
    };
  }

  private Caller caller(Context context) throws IOException {
    Object transport =
        ServletContextRequest.getServletContextRequest(context.req())
            .getConnectionMetaData()
            .getConnection()
            .getEndPoint()
            .getTransport();
    if (transport instanceof SocketChannel channel
        && channel.getLocalAddress() instanceof UnixDomainSocketAddress) {
      return Caller.of(channel, serverUser);
    }
    throw new UnauthorizedResponse(
        "the server knows its callers by its Unix socket only; ask from its own host");
  }

  private void respond(Context context, List<?> reports) {
    context.contentType("application/json").result(json.writeValueAsBytes(reports));
  }

  private static void refuse(Context context, int status, String sentence) {
    context.status(status).contentType("text/plain; charset=utf-8").result(sentence + "\n");
  }

  private static String required(Context context, String name) {
    String value = context.queryParam(name);
    if (value == null) {
      throw new BadRequestResponse("the parameter " + name + " is missing");
    }
    return value;
  }

  private static @Nullable Long number(Context context, String name) {
    String value = context.queryParam(name);
    if (value != null && !value.matches("-?\\d{1,18}")) {
      throw new BadRequestResponse("the parameter " + name + " must be a whole number");
    }
    return value == null ? null : Long.valueOf(value);
  }
}
