package org.gpuacct.server.api;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.server.access.Right;
import org.jspecify.annotations.Nullable;

/**
 * One route, whole. The server's checks and its OpenAPI description follow from it.
 *
 * @param id its name in that description
 * @param right null where anyone may ask
 * @param answer the record that its JSON has, or an array of them; text and bytes stand for
 *     themselves
 */
public record Operation(
    Route route,
    String id,
    @Nullable Right right,
    String summary,
    List<Parameter> parameters,
    Class<?> answer,
    Function<Request, Object> code) {
  static final String OK = "ok";

  static Operation get(String name, @Nullable Right right, String summary) {
    return of(Route.get(name), right, summary);
  }

  static Operation post(String name, Right right, String summary) {
    return of(Route.post(name), right, summary);
  }

  private static Operation of(Route route, @Nullable Right right, String summary) {
    String id = route.path().replaceFirst(".*/", "").replaceAll("[-.]", "_");
    return new Operation(route, id, right, summary, List.of(), String.class, _ -> OK);
  }

  /** Where the last part of its path does not do. */
  Operation named(String other) {
    return new Operation(route, other, right, summary, parameters, answer, code);
  }

  Operation takes(Parameter... all) {
    return takes(List.of(all));
  }

  Operation takes(List<Parameter> all) {
    return new Operation(route, id, right, summary, all, answer, code);
  }

  Operation gives(Class<?> type, Function<Request, Object> work) {
    return new Operation(route, id, right, summary, parameters, type, work);
  }

  Operation does(Consumer<Request> work) {
    return gives(
        String.class,
        request -> {
          work.accept(request);
          return OK;
        });
  }
}
