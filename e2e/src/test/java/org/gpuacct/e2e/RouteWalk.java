package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.core.client.Route;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Asks every route as one caller. A route that no set here names must refuse everyone, so a new one
 * fails the walk until its roles are written down.
 *
 * @param job one of Alice's in physics, which the routes are asked about
 */
record RouteWalk(Hosts hosts, JsonNode job) {
  static final Set<Route> NOBODY = Set.of(Route.HEALTH, Route.OPENAPI);
  private static final Set<Route> ONE_JOB =
      Set.of(Route.JOB, Route.SAMPLES, Route.SAMPLES_CSV, Route.SERIES);
  private static final Set<Route> JOBS =
      plus(
          NOBODY,
          Route.JOBS,
          Route.TOP,
          Route.JOB,
          Route.SAMPLES,
          Route.SAMPLES_CSV,
          Route.SERIES,
          Route.POLICY);
  static final Set<Route> ON_NODE = plus(JOBS, Route.NO_GPU, Route.SNOOZE);
  static final Set<Route> USER =
      plus(
          ON_NODE,
          Route.ACCOUNTS,
          Route.WASTE,
          Route.TREND,
          Route.LINK,
          Route.PERSONAL_TOKENS,
          Route.PERSONAL_TOKEN_CREATE,
          Route.PERSONAL_TOKEN_REVOKE);
  static final Set<Route> MANAGER = plus(USER, Route.ACCOUNT);
  static final Set<Route> SUPPORT =
      plus(
          MANAGER,
          Route.NODES,
          Route.NODE_STATUS,
          Route.AGENTS,
          Route.UNASSIGNED,
          Route.FAULTS,
          Route.SIMULATE);
  static final Set<Route> NODE = plus(JOBS, Route.BATCHES, Route.AGENT_STATUS, Route.NODE_STATUS);
  static final Set<Route> STEWARD =
      plus(
          NODE,
          Route.SURVEY,
          Route.NODE_LIST,
          Route.ACCOUNT_TREE,
          Route.QUESTIONS,
          Route.SUMMARIES,
          Route.ORDERS);
  static final Set<Route> ADMIN =
      plus(
          plus(SUPPORT, STEWARD.toArray(Route[]::new)),
          Route.TOKENS,
          Route.TOKEN_CREATE,
          Route.TOKEN_ROTATE,
          Route.TOKEN_REVOKE,
          Route.ENDPOINT,
          Route.CLUSTERS,
          Route.IMPORT,
          Route.IMPORT_JOIN,
          Route.IMPORT_FORGET,
          Route.EXEMPT,
          Route.UNEXEMPT,
          Route.PAUSE,
          Route.RESUME);

  private static Set<Route> plus(Set<Route> routes, Route... more) {
    return Stream.concat(routes.stream(), Stream.of(more)).collect(Collectors.toSet());
  }

  /** It also claims to be Sam, which must change nothing. */
  void bySocket(String host, String user, Set<Route> open, String... jobs) {
    walk(
        host,
        user,
        "--unix-socket /run/gpuacct/server.sock -H 'Gpuacct-User: sam' http://localhost",
        open,
        jobs);
  }

  void byMunge(String user, Set<Route> open, String... jobs) {
    walk(
        "login",
        user,
        "-H \"Authorization: Munge $(munge -s gpuacct)\" -H 'Gpuacct-User: sam' https://head:9480",
        open,
        jobs);
  }

  void byToken(String host, String secret, Set<Route> open, String... jobs) {
    walk(host, "root", "-H 'Authorization: Bearer " + secret + "' https://head:9480", open, jobs);
  }

  private void walk(String host, String user, String server, Set<Route> open, String... jobs) {
    List<Route> routes = List.of(Route.values());
    String script =
        routes.stream()
            .map(
                route ->
                    "curl -sk -X "
                        + route.method()
                        + " -w '%{http_code}' "
                        + server
                        + "'"
                        + route.path()
                        + query(route)
                        + "' | tr -cd '[:print:]'; echo")
            .collect(Collectors.joining("\n"));
    List<String> answers = hosts.on(host, user, script).ok().lines().toList();
    assertThat(answers).hasSameSizeAs(routes);
    boolean seesJob = List.of(jobs).contains(job.path("job").asString());
    for (Route route : routes) {
      String answer = answers.get(routes.indexOf(route));
      String status = answer.substring(answer.length() - 3);
      String who = route + " as " + user + " on " + host + ": " + answer;
      if (!open.contains(route)) {
        assertThat(status)
            .as(who)
            .isIn(route == Route.ACCOUNT ? List.of("401", "403", "404") : List.of("401", "403"));
      } else if (ONE_JOB.contains(route)) {
        assertThat(status).as(who).isEqualTo(seesJob ? "200" : "404");
      } else if (route == Route.SNOOZE) {
        // A year is past the cap, which only the owner and admins get far enough to be told.
        assertThat(status)
            .as(who)
            .isEqualTo(user.equals("alice") || open.equals(ADMIN) ? "403" : "404");
      } else if (route == Route.JOBS || route == Route.TOP || route == Route.WASTE) {
        JsonNode list = JsonMapper.shared().readTree(answer.substring(0, answer.length() - 3));
        assertThat((list.isArray() ? list : list.path("rows")).findValuesAsString("job"))
            .as(who)
            .containsExactlyInAnyOrder(jobs);
      } else {
        // A write that is let in is then turned down for its empty request, and changes nothing.
        assertThat(status)
            .as(who)
            .isEqualTo(
                route.method().equals("GET")
                        || Set.of(
                                Route.NO_GPU,
                                Route.LINK,
                                Route.PAUSE,
                                Route.RESUME,
                                Route.IMPORT_JOIN)
                            .contains(route)
                    ? "200"
                    : "400");
      }
    }
  }

  private String query(Route route) {
    return switch (route) {
      case JOB -> "?id=" + job.path("job").asString();
      case SAMPLES ->
          "?record_id=" + job.path("record_id") + "&uuid=" + job.at("/gpus/0/uuid").asString();
      case SAMPLES_CSV, SERIES -> "?record_id=" + job.path("record_id");
      case ACCOUNT -> "?name=physics";
      case WASTE -> "?by=job";
      case SIMULATE -> "?window_ms=60000";
      case SNOOZE -> "?span_ms=31536000000&reason=x&id=" + job.path("job").asString();
      case QUESTIONS -> "?cluster=test";
      default -> "";
    };
  }
}
