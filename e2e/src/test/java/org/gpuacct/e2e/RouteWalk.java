package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Asks every route as one caller. A route that no set here names must refuse everyone, so a new one
 * fails the walk until its roles are written down.
 *
 * @param job one of Alice's in physics, which the routes are asked about
 */
record RouteWalk(Hosts hosts, JsonNode job) {
  static final Set<ApiRoute> NOBODY = Set.of(ApiRoute.HEALTH, ApiRoute.OPENAPI);
  private static final Set<ApiRoute> ONE_JOB =
      Set.of(
          ApiRoute.JOB,
          ApiRoute.SAMPLES,
          ApiRoute.SAMPLES_CSV,
          ApiRoute.SERIES,
          ApiRoute.SWEEP,
          ApiRoute.FIT,
          ApiRoute.COMPARE);
  private static final Set<ApiRoute> JOBS =
      plus(
          NOBODY,
          ApiRoute.JOBS,
          ApiRoute.TOP,
          ApiRoute.JOB,
          ApiRoute.SAMPLES,
          ApiRoute.SAMPLES_CSV,
          ApiRoute.SERIES,
          ApiRoute.SWEEP,
          ApiRoute.FIT,
          ApiRoute.COMPARE,
          ApiRoute.POLICY);
  static final Set<ApiRoute> ON_NODE = plus(JOBS, ApiRoute.NO_GPU, ApiRoute.SNOOZE);
  static final Set<ApiRoute> USER =
      plus(
          ON_NODE,
          ApiRoute.ACCOUNTS,
          ApiRoute.WASTE,
          ApiRoute.TREND,
          ApiRoute.USAGE,
          ApiRoute.WAITS,
          ApiRoute.BILL,
          ApiRoute.POLICY_REPORT,
          ApiRoute.REPORT,
          ApiRoute.REPORT_HTML,
          ApiRoute.LINK,
          ApiRoute.PERSONAL_TOKENS,
          ApiRoute.PERSONAL_TOKEN_CREATE,
          ApiRoute.PERSONAL_TOKEN_REVOKE);
  static final Set<ApiRoute> MANAGER = plus(USER, ApiRoute.ACCOUNT);
  static final Set<ApiRoute> SUPPORT =
      plus(
          MANAGER,
          ApiRoute.NODES,
          ApiRoute.NODE_STATUS,
          ApiRoute.AGENTS,
          ApiRoute.UNASSIGNED,
          ApiRoute.FAULTS,
          ApiRoute.SIMULATE);
  static final Set<ApiRoute> NODE =
      plus(
          JOBS,
          ApiRoute.BATCHES,
          ApiRoute.NODE_WARNINGS,
          ApiRoute.AGENT_STATUS,
          ApiRoute.NODE_STATUS);
  static final Set<ApiRoute> STEWARD =
      plus(
          NODE,
          ApiRoute.SURVEY,
          ApiRoute.NODE_LIST,
          ApiRoute.ACCOUNT_TREE,
          ApiRoute.QUESTIONS,
          ApiRoute.WARNINGS,
          ApiRoute.SUMMARIES,
          ApiRoute.ORDERS);
  static final Set<ApiRoute> ADMIN =
      plus(
          plus(SUPPORT, STEWARD.toArray(ApiRoute[]::new)),
          ApiRoute.TOKENS,
          ApiRoute.TOKEN_CREATE,
          ApiRoute.TOKEN_ROTATE,
          ApiRoute.TOKEN_REVOKE,
          ApiRoute.ENDPOINT,
          ApiRoute.CLUSTERS,
          ApiRoute.IMPORT,
          ApiRoute.IMPORT_JOIN,
          ApiRoute.IMPORT_FORGET,
          ApiRoute.IMPORT_CAPACITY,
          ApiRoute.EXEMPT,
          ApiRoute.UNEXEMPT,
          ApiRoute.PAUSE,
          ApiRoute.RESUME);

  private static Set<ApiRoute> plus(Set<ApiRoute> routes, ApiRoute... more) {
    return Stream.concat(routes.stream(), Stream.of(more)).collect(Collectors.toSet());
  }

  /** It also claims to be Sam, which must change nothing. */
  void bySocket(String host, String user, Set<ApiRoute> open, String... jobs) {
    walk(
        host,
        user,
        "--unix-socket /run/gpuacct/server.sock -H 'Gpuacct-User: sam' http://localhost",
        open,
        jobs);
  }

  void byMunge(String user, Set<ApiRoute> open, String... jobs) {
    walk(
        "login",
        user,
        "-H \"Authorization: Munge $(munge -s gpuacct)\" -H 'Gpuacct-User: sam' https://head:9480",
        open,
        jobs);
  }

  void byToken(String host, String secret, Set<ApiRoute> open, String... jobs) {
    walk(host, "root", "-H 'Authorization: Bearer " + secret + "' https://head:9480", open, jobs);
  }

  private void walk(String host, String user, String server, Set<ApiRoute> open, String... jobs) {
    List<ApiRoute> routes = List.of(ApiRoute.values());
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
    for (ApiRoute route : routes) {
      String answer = answers.get(routes.indexOf(route));
      String status = answer.substring(answer.length() - 3);
      String who = route + " as " + user + " on " + host + ": " + answer;
      if (!open.contains(route)) {
        assertThat(status)
            .as(who)
            .isIn(route == ApiRoute.ACCOUNT ? List.of("401", "403", "404") : List.of("401", "403"));
      } else if (ONE_JOB.contains(route)) {
        assertThat(status).as(who).isEqualTo(seesJob ? "200" : "404");
      } else if (route == ApiRoute.SNOOZE) {
        // A year is past the cap, which only the owner and admins get far enough to be told.
        assertThat(status)
            .as(who)
            .isEqualTo(user.equals("alice") || open.equals(ADMIN) ? "403" : "404");
      } else if (route == ApiRoute.JOBS || route == ApiRoute.TOP || route == ApiRoute.WASTE) {
        JsonNode list = JsonMapper.shared().readTree(answer.substring(0, answer.length() - 3));
        assertThat((list.isArray() ? list : list.path("rows")).findValuesAsString("job"))
            .as(who)
            .containsExactlyInAnyOrder(jobs);
      } else {
        // A write that is let in is then turned down for its empty request, and changes nothing.
        assertThat(status)
            .as(who)
            .isEqualTo(
                (route.method().equals("GET") && route != ApiRoute.NODE_WARNINGS)
                        || Set.of(
                                ApiRoute.NO_GPU,
                                ApiRoute.LINK,
                                ApiRoute.PAUSE,
                                ApiRoute.RESUME,
                                ApiRoute.IMPORT_JOIN)
                            .contains(route)
                    ? "200"
                    : "400");
      }
    }
  }

  private String query(ApiRoute route) {
    return switch (route) {
      case JOB, SWEEP, FIT, COMPARE -> "?id=" + job.path("job").asString();
      case SAMPLES ->
          "?record_id=" + job.path("record_id") + "&uuid=" + job.at("/gpus/0/uuid").asString();
      case SAMPLES_CSV, SERIES -> "?record_id=" + job.path("record_id");
      case ACCOUNT -> "?name=physics";
      case WASTE -> "?by=job";
      case SIMULATE -> "?window_ms=60000";
      case SNOOZE -> "?span_ms=31536000000&reason=x&id=" + job.path("job").asString();
      case QUESTIONS, WARNINGS -> "?cluster=test";
      default -> "";
    };
  }
}
