package org.gpuacct.server.api;

import static org.gpuacct.server.api.Operation.get;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Rejection;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Right;
import org.gpuacct.server.store.Database;

/** Serves the API's operations: it checks each request's right, size and parameters. */
public final class Routes {
  private final Database database;
  private final Authenticator authenticator;
  private final List<Operation> operations = new ArrayList<>();

  public Routes(Database database, Authenticator authenticator, List<List<Operation>> groups) {
    this.database = database;
    this.authenticator = authenticator;
    operations.add(
        get("health", null, "Whether the server runs and can store what it gets. Anyone may ask.")
            .does(_ -> checkHealth()));
    operations.add(
        get("openapi.json", null, "This description. Anyone may ask.")
            .named("openapi")
            .gives(Object.class, _ -> OpenApi.describe(operations)));
    groups.forEach(operations::addAll);
  }

  void addTo(RoutesConfig routes) {
    routes.before(
        context -> {
          if (context.method().equals(HandlerType.POST)) {
            Authenticator.refuseOtherSites(context);
          }
        });
    for (Operation operation : operations) {
      Handler handler = context -> perform(operation, context);
      if (operation.route().method().equals("GET")) {
        Responses.addGet(routes, operation.route().path(), handler);
      } else {
        routes.post(operation.route().path(), handler);
      }
    }
    Responses.addRefusalsTo(routes);
  }

  /**
   * A balancer must pass over a server that is cut off from its database, or cannot write to it.
   */
  private void checkHealth() {
    try {
      List<String> _ = database.read(tables -> tables.clusters().names());
    } catch (Failure e) {
      throw new HttpRefusal(
          HttpRefusal.UNAVAILABLE,
          "the server cannot use its database; start that, or see the server's log");
    }
    if (database.isFull()) {
      throw new HttpRefusal(HttpRefusal.UNAVAILABLE, database.fullDisk());
    }
  }

  private void perform(Operation operation, Context context) throws IOException {
    Right right = operation.right();
    Caller caller = right == null ? Caller.NOBODY : authenticator.of(context, right);
    if (right != null) {
      caller.require(right);
    }
    boolean mayBeLarge =
        right == Right.SEND_SAMPLES || right == Right.STEWARD || right == Right.ADMINISTER;
    int mostBytes =
        mayBeLarge ? RequestBodies.MOST_OF_A_HOST_BYTES : RequestBodies.MOST_OF_A_USER_BYTES;
    Supplier<Object> work =
        () -> {
          byte[] body = RequestBodies.read(context, mostBytes);
          Request request = new Request(Request.parametersOf(context), caller, body);
          request.refuseUnknown(operation.parameters().stream().map(Parameter::name).toList());
          try {
            return operation.code().apply(request);
          } catch (Failure e) {
            throw e instanceof HttpRefusal || e instanceof Rejection || !database.isFull()
                ? e
                : new HttpRefusal(HttpRefusal.UNAVAILABLE, database.fullDisk());
          }
        };
    Object answer =
        mayBeLarge
            ? authenticator.limits().passBySize(RequestBodies.declaredBytes(context), work)
            : authenticator.limits().pass(caller, work);
    if (answer instanceof Answer.Download) {
      authenticator.limits().passDownload(caller, () -> Responses.send(context, 200, answer));
    } else {
      Responses.send(context, 200, answer);
    }
  }
}
