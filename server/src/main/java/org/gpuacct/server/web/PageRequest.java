package org.gpuacct.server.web;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.api.Request;
import org.jspecify.annotations.Nullable;

/**
 * One request for a page, as its template sees it.
 *
 * @param root the way from its address to the pages' folder
 */
public record PageRequest(Request request, String root, boolean hasSession) {
  public @Nullable String user() {
    return request.caller().user();
  }

  public boolean isStaff() {
    return request.caller().isStaff();
  }

  public boolean seesOthers() {
    return seesOthers(request.caller());
  }

  static boolean seesOthers(Caller caller) {
    return caller.isStaff() || !caller.scope().managed().isEmpty();
  }

  /** A parameter's value; empty if it has none. */
  public String get(String name) {
    return request.parameters().getOrDefault(name, List.of("")).getFirst();
  }

  /** The same view with other parameters, from the start of its list. Null takes one away. */
  public String with(@Nullable Object... namesAndValues) {
    Request changed = request.with("after", null);
    for (int i = 0; i < namesAndValues.length; i += 2) {
      changed = changed.with(String.valueOf(namesAndValues[i]), namesAndValues[i + 1]);
    }
    return changed.query().isEmpty() ? "?" : changed.query();
  }

  /** Another page, for the same period and cluster unless the parameters say otherwise. */
  public String to(String page, @Nullable Object... namesAndValues) {
    Map<String, List<String>> kept = new LinkedHashMap<>(request.parameters());
    kept.keySet().retainAll(Set.of("days", "from", "to", "zone", "cluster"));
    String query =
        new PageRequest(new Request(kept, request.caller()), root, hasSession).with(namesAndValues);
    return page + (query.length() > 1 ? query : "");
  }

  /** The parameters that a form with these fields must carry along. */
  public List<Map.Entry<String, String>> others(String... fields) {
    return request.parameters().entrySet().stream()
        .filter(
            parameter ->
                !parameter.getKey().equals("after")
                    && !List.of(fields).contains(parameter.getKey()))
        .flatMap(
            parameter ->
                parameter.getValue().stream().map(value -> Map.entry(parameter.getKey(), value)))
        .toList();
  }
}
