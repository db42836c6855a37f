package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Notice;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.client.Token;
import org.gpuacct.core.format.AccountTree;
import org.gpuacct.core.format.AgentStatus;
import org.gpuacct.core.format.NodeList;
import org.gpuacct.core.format.Parcel;
import org.gpuacct.core.format.Restore;
import org.gpuacct.core.format.Shipment;
import org.gpuacct.core.format.Summaries;
import org.gpuacct.core.format.Survey;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Right;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.history.Imports;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.store.Database;
import org.jspecify.annotations.Nullable;

/** The right that each route needs, and what answers it. */
public final class Routes {

  private static final long MAX_GRACE_MS = 365 * 24 * 3_600_000L;

  private static final String OK = "ok";

  /** With no right, it is open to all. */
  private record Action(@Nullable Right right, Function<Request, Object> answer) {}

  private final Database database;
  private final String acknowledgement;
  private final Callers callers;
  private final PassCalls passes;
  private final Tokens tokens;
  private final Ingest ingest;
  private final Imports imports;
  private final Outbox outbox;
  private final Queries queries;
  private final PolicyCalls policy;

  public Routes(
      Database database,
      Callers callers,
      PassCalls passes,
      Tokens tokens,
      Ingest ingest,
      Imports imports,
      Outbox outbox,
      Queries queries,
      PolicyCalls policy) {
    this.database = database;
    // A restore needs the server stopped, so this stays as it is.
    acknowledgement =
        database.read(tables -> tables.batches().latestRestore()).map(Restore::text).orElse(OK);
    this.callers = callers;
    this.passes = passes;
    this.tokens = tokens;
    this.ingest = ingest;
    this.imports = imports;
    this.outbox = outbox;
    this.queries = queries;
    this.policy = policy;
  }

  void addTo(RoutesConfig routes, Supplier<ServerAddress> self) {
    routes.before(
        context -> {
          if (context.method().equals(HandlerType.POST)) {
            Callers.refuseOtherSites(context);
          }
        });
    for (Route route : Route.values()) {
      Action action = action(route, self);
      Operation operation = Operation.of(route);
      Handler handler = context -> perform(action, operation, context);
      if (route.method().equals("GET")) {
        Replies.addGet(routes, route.path(), handler);
      } else {
        routes.post(route.path(), handler);
      }
    }
    Replies.addRefusalsTo(routes);
  }

  /**
   * A balancer must pass over a server that is cut off from its database, or cannot write to it.
   */
  private String health() {
    try {
      List<String> _ = imports.clusters();
    } catch (Failure e) {
      throw new Refusal(
          Refusal.UNAVAILABLE,
          "the server cannot use its database; start that, or see the server's log");
    }
    if (database.isFull()) {
      throw new Refusal(Refusal.UNAVAILABLE, database.fullDisk());
    }
    return OK;
  }

  private Action action(Route route, Supplier<ServerAddress> self) {
    return switch (route) {
      case HEALTH -> new Action(null, _ -> health());
      case OPENAPI -> new Action(null, _ -> OpenApi.describe());
      case JOBS -> new Action(Right.READ_JOBS, queries::list);
      case JOB -> new Action(Right.READ_JOBS, queries::find);
      case SAMPLES -> new Action(Right.READ_JOBS, queries::samples);
      case SAMPLES_CSV -> new Action(Right.READ_JOBS, queries::csv);
      case SERIES -> new Action(Right.READ_JOBS, queries::series);
      case TOP -> new Action(Right.READ_JOBS, queries::top);
      case NODES -> new Action(Right.READ_CLUSTER, queries::gpus);
      case NODE_STATUS -> new Action(Right.READ_NODE_STATUS, queries::nodeStatuses);
      case AGENTS -> new Action(Right.READ_CLUSTER, queries::health);
      case UNASSIGNED -> new Action(Right.READ_CLUSTER, queries::unassigned);
      case FAULTS -> new Action(Right.READ_CLUSTER, queries::faults);
      case ACCOUNTS -> new Action(Right.READ_REPORTS, queries::accounts);
      case ACCOUNT -> new Action(Right.READ_REPORTS, queries::account);
      case WASTE -> new Action(Right.READ_REPORTS, queries::waste);
      case TREND -> new Action(Right.READ_REPORTS, queries::trend);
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
      case PERSONAL_TOKENS -> new Action(Right.GET_PASSES, passes::listTokens);
      case PERSONAL_TOKEN_CREATE -> new Action(Right.GET_PASSES, passes::createToken);
      case PERSONAL_TOKEN_REVOKE -> command(Right.GET_PASSES, passes::revokeToken);
      case LINK -> new Action(Right.GET_PASSES, request -> passes.link(request, self.get()));
      case ENDPOINT -> new Action(Right.ADMINISTER, _ -> self.get());
      case CLUSTERS -> new Action(Right.ADMINISTER, _ -> imports.clusters());
      case IMPORT ->
          new Action(Right.ADMINISTER, request -> imports.accept(Parcel.decode(request.body())));
      case IMPORT_JOIN -> new Action(Right.ADMINISTER, _ -> imports.join());
      case IMPORT_FORGET ->
          new Action(
              Right.ADMINISTER,
              request -> imports.forget(request.required("cluster"), request.text("node")));
      case BATCHES ->
          new Action(
              Right.SEND_SAMPLES,
              request -> {
                ingest.accept(request.caller().sender(), Shipment.decode(request.body()));
                return acknowledgement;
              });
      case AGENT_STATUS ->
          command(
              Right.SEND_SAMPLES,
              request ->
                  ingest.accept(request.caller().sender(), AgentStatus.decode(request.body())));
      case NODE_LIST ->
          command(
              Right.STEWARD,
              request -> ingest.accept(request.caller().sender(), NodeList.decode(request.body())));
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

  private void perform(Action action, Operation operation, Context context) throws IOException {
    Right right = action.right();
    Caller caller = right == null ? Caller.NOBODY : callers.of(context);
    if (right != null) {
      caller.require(right);
    }
    boolean mayBeLarge =
        right == Right.SEND_SAMPLES || right == Right.STEWARD || right == Right.ADMINISTER;
    int mostBytes = mayBeLarge ? Bodies.MOST_OF_A_HOST_BYTES : Bodies.MOST_OF_A_USER_BYTES;
    Supplier<Object> work =
        () -> {
          byte[] body = Bodies.read(context, mostBytes);
          Request request = new Request(Request.parametersOf(context), caller, body);
          request.refuseUnknown(operation.names());
          try {
            return action.answer().apply(request);
          } catch (Failure e) {
            throw e instanceof Refusal || !database.isFull()
                ? e
                : new Refusal(Refusal.UNAVAILABLE, database.fullDisk());
          }
        };
    Object answer =
        mayBeLarge
            ? callers.admission().passBySize(Bodies.declaredBytes(context), work)
            : callers.admission().pass(caller, work);
    if (answer instanceof Answer.Download) {
      callers.admission().passDownload(caller, () -> Replies.send(context, 200, answer));
    } else {
      Replies.send(context, 200, answer);
    }
  }

  private Token createToken(Request request, ServerAddress self) {
    Token.Role role = request.word("role", Token.Role.NODE);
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

    ingest.accept(
        new Notice(
            "A job of " + user + " got no GPU",
            "A command run by " + user + " says:\n\n" + new String(request.body(), UTF_8)));
  }
}
