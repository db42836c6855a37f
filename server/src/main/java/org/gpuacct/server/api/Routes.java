package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import jdk.net.ExtendedSocketOptions;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Notice;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.client.Token;
import org.gpuacct.core.format.AccountTree;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.format.Shipment;
import org.gpuacct.core.format.Summaries;
import org.gpuacct.core.format.Survey;
import org.gpuacct.core.host.Log;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Right;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.outbox.Outbox;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** The right that each route needs, and what answers it. A refusal's body is one sentence. */
public final class Routes {
  private static final int MAX_NOTICE_BYTES = 16 << 10;
  private static final long MAX_GRACE_MS = 365 * 24 * 3_600_000L;
  private static final String OK = "ok";

  /** Its answer is sent as it is if it is bytes, as a line if it is text, and else as JSON. */
  private record Action(Right right, Function<Request, Object> answer) {}

  private final Access access;
  private final Tokens tokens;
  private final Ingest ingest;
  private final Outbox outbox;
  private final Queries queries;
  private final PolicyCalls policy;
  private final JsonMapper json =
      JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();

  public Routes(
      Access access,
      Tokens tokens,
      Ingest ingest,
      Outbox outbox,
      Queries queries,
      PolicyCalls policy) {
    this.access = access;
    this.tokens = tokens;
    this.ingest = ingest;
    this.outbox = outbox;
    this.queries = queries;
    this.policy = policy;
  }

  void addTo(RoutesConfig routes, Supplier<ServerAddress> self) {
    for (Route route : Route.values()) {
      Optional<Action> action = Optional.ofNullable(action(route, self));
      routes.addHttpHandler(
          route.method().equals("GET") ? HandlerType.GET : HandlerType.POST,
          route.path(),
          context -> respond(context, 200, action.isEmpty() ? OK : perform(action.get(), context)));
    }
    routes.exception(
        Refusal.class, (e, context) -> respond(context, e.status(), Failure.reason(e)));
    routes.exception(
        HttpResponseException.class,
        (e, context) -> respond(context, e.getStatus(), Failure.reason(e)));
    routes.exception(
        FormatException.class,
        (e, context) ->
            respond(
                context, Refusal.BAD_REQUEST, "the server cannot read that: " + e.getMessage()));
    routes.exception(
        Exception.class,
        (e, context) -> {
          Log.say(context.path() + " failed: " + e);
          respond(context, 500, "the server failed; its log says why");
        });
  }

  /** Null for the one route that is open to all. */
  private @Nullable Action action(Route route, Supplier<ServerAddress> self) {
    return switch (route) {
      case HEALTH -> null;
      case JOBS -> new Action(Right.READ_JOBS, queries::list);
      case JOB -> new Action(Right.READ_JOBS, queries::find);
      case SAMPLES -> new Action(Right.READ_JOBS, queries::samples);
      case TOP -> new Action(Right.READ_JOBS, queries::top);
      case NODES -> new Action(Right.READ_CLUSTER, queries::gpus);
      case UNASSIGNED -> new Action(Right.READ_CLUSTER, queries::unassigned);
      case FAULTS -> new Action(Right.READ_CLUSTER, queries::faults);
      case ACCOUNTS -> new Action(Right.READ_REPORTS, queries::accounts);
      case ACCOUNT -> new Action(Right.READ_REPORTS, queries::account);
      case WASTE -> new Action(Right.READ_REPORTS, queries::waste);
      case NO_GPU -> command(Right.NOTIFY, this::noGpu);
      case POLICY -> new Action(Right.READ_JOBS, policy::report);
      case SIMULATE -> new Action(Right.READ_CLUSTER, policy::simulate);
      case SNOOZE -> new Action(Right.SNOOZE, policy::snooze);
      case EXEMPT -> new Action(Right.ADMINISTER, policy::exempt);
      case UNEXEMPT -> new Action(Right.ADMINISTER, policy::unexempt);
      case PAUSE -> new Action(Right.ADMINISTER, policy::pause);
      case RESUME -> new Action(Right.ADMINISTER, policy::resume);
      case ORDERS -> new Action(Right.STEWARD, policy::orders);
      case TOKENS -> new Action(Right.ADMINISTER, _ -> tokens.list());
      case TOKEN_CREATE ->
          new Action(Right.ADMINISTER, request -> createToken(request, self.get()).encode());
      case TOKEN_ROTATE ->
          new Action(
              Right.ADMINISTER,
              request ->
                  tokens
                      .rotate(
                          request.required("name"),
                          requireNonNullElse(request.number("grace_ms", 0, MAX_GRACE_MS), 0L),
                          self.get())
                      .encode());
      case TOKEN_REVOKE ->
          command(Right.ADMINISTER, request -> tokens.revoke(request.required("name")));
      case ENDPOINT -> new Action(Right.ADMINISTER, _ -> self.get());
      case BATCHES ->
          command(
              Right.SEND_SAMPLES,
              request -> ingest.accept(request.caller().sender(), Shipment.decode(request.body())));
      case SURVEY ->
          command(
              Right.STEWARD,
              request -> ingest.accept(request.caller().sender(), Survey.decode(request.body())));
      case ACCOUNT_TREE ->
          command(
              Right.STEWARD,
              request ->
                  ingest.accept(request.caller().sender(), AccountTree.decode(request.body())));
      case QUESTIONS -> new Action(Right.STEWARD, this::questions);
      case SUMMARIES -> new Action(Right.STEWARD, this::summaries);
    };
  }

  private static Action command(Right right, Consumer<Request> work) {
    return new Action(
        right,
        request -> {
          work.accept(request);
          return OK;
        });
  }

  private Object perform(Action action, Context context) throws IOException {
    Caller caller = caller(context);
    caller.require(action.right());
    return action.answer().apply(new Request(context, caller));
  }

  private Token createToken(Request request, ServerAddress self) {
    Token.Role role =
        request.words("role", Token.Role.class).stream().findFirst().orElse(Token.Role.NODE);
    return tokens.create(
        request.required("name"), role, request.text("cluster"), request.text("nodes"), self);
  }

  private byte[] questions(Request request) {
    String cluster = request.required("cluster");
    request.caller().sender().checkCluster(cluster);
    return ingest.questions(cluster, request.flag("urgent")).encode();
  }

  private byte[] summaries(Request request) {
    Summaries.Receipt receipt = Summaries.Receipt.decode(request.body());
    request.caller().sender().checkCluster(receipt.cluster());
    return outbox.exchange(receipt).encode();
  }

  /** The subject is the server's, so that a user can cause one mail an hour at most. */
  private void noGpu(Request request) {
    String user = requireNonNull(request.caller().user());
    if (request.body().length > MAX_NOTICE_BYTES) {
      throw new Refusal(Refusal.BAD_REQUEST, "a notice may have " + MAX_NOTICE_BYTES + " bytes");
    }
    ingest.accept(
        new Notice(
            "A job of " + user + " got no GPU",
            "A command run by " + user + " says:\n\n" + new String(request.body(), UTF_8)));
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
      return access.onThisHost(
          channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName());
    }
    String vouched = context.header(Route.USER_HEADER);
    try {
      return access.overNetwork(
          context.header("Authorization"),
          vouched == null ? null : URLDecoder.decode(vouched, UTF_8),
          context.req().getRemoteAddr());
    } catch (IllegalArgumentException badEscape) {
      throw new Refusal(
          Refusal.BAD_REQUEST, Route.USER_HEADER + " must be a user's name, escaped as in a URL");
    }
  }

  /** With its length, a client can keep the connection, and tell when an answer is cut off. */
  private void respond(Context context, int status, Object answer) {
    byte[] body;
    switch (answer) {
      case byte[] bytes -> {
        body = bytes;
        context.contentType("application/octet-stream");
      }
      case String line -> {
        body = (line + "\n").getBytes(UTF_8);
        context.contentType("text/plain; charset=utf-8");
      }
      default -> {
        body = json.writeValueAsBytes(answer);
        context.contentType("application/json");
      }
    }
    context
        .disableCompression()
        .status(status)
        .header("Content-Length", String.valueOf(body.length))
        .result(body);
  }
}
