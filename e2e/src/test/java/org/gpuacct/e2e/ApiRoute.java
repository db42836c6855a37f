package org.gpuacct.e2e;

import org.gpuacct.protocol.client.Route;

/** Every route, written down apart from the server's own list. */
enum ApiRoute {
  HEALTH(Route.get("health")),
  OPENAPI(Route.get("openapi.json")),
  JOBS(Route.get("jobs")),
  JOB(Route.get("job")),
  SAMPLES(Route.get("samples")),
  SAMPLES_CSV(Route.get("samples.csv")),
  SERIES(Route.get("series")),
  TOP(Route.get("top")),
  SWEEP(Route.get("sweep")),
  FIT(Route.get("fit")),
  COMPARE(Route.get("compare")),
  NODES(Route.get("nodes")),
  NODE_STATUS(Route.get("node-status")),
  AGENTS(Route.get("agents")),
  UNASSIGNED(Route.get("unassigned")),
  FAULTS(Route.get("faults")),
  ACCOUNTS(Route.get("accounts")),
  ACCOUNT(Route.get("account")),
  WASTE(Route.get("waste")),
  TREND(Route.get("trend")),
  USAGE(Route.get("usage")),
  WAITS(Route.get("waits")),
  BILL(Route.get("bill")),
  POLICY_REPORT(Route.get("policy/report")),
  REPORT(Route.get("report")),
  REPORT_HTML(Route.get("report.html")),
  NO_GPU(Route.post("no-gpu")),
  POLICY(Route.get("policy")),
  SIMULATE(Route.get("policy/simulate")),
  SNOOZE(Route.post("policy/snooze")),
  EXEMPT(Route.post("policy/exempt")),
  UNEXEMPT(Route.post("policy/unexempt")),
  PAUSE(Route.post("policy/pause")),
  RESUME(Route.post("policy/resume")),
  TOKENS(Route.get("tokens")),
  TOKEN_CREATE(Route.post("tokens/create")),
  TOKEN_ROTATE(Route.post("tokens/rotate")),
  TOKEN_REVOKE(Route.post("tokens/revoke")),
  PERSONAL_TOKENS(Route.get("personal-tokens")),
  PERSONAL_TOKEN_CREATE(Route.post("personal-tokens/create")),
  PERSONAL_TOKEN_REVOKE(Route.post("personal-tokens/revoke")),
  LINK(Route.post("sign-in-link")),
  ENDPOINT(Route.get("endpoint")),
  CLUSTERS(Route.get("clusters")),
  IMPORT(Route.post("import")),
  IMPORT_CAPACITY(Route.post("import/capacity")),
  IMPORT_JOIN(Route.post("import/join")),
  IMPORT_FORGET(Route.post("import/forget")),
  BATCHES(Route.post("ingest/batches")),
  AGENT_STATUS(Route.post("ingest/status")),
  NODE_WARNINGS(Route.get("ingest/node-warnings")),
  SURVEY(Route.post("ingest/survey")),
  NODE_LIST(Route.post("ingest/nodes")),
  ACCOUNT_TREE(Route.post("ingest/accounts")),
  QUESTIONS(Route.get("ingest/questions")),
  ORDERS(Route.post("ingest/orders")),
  WARNINGS(Route.get("ingest/warnings")),
  SUMMARIES(Route.post("ingest/summaries"));

  @SuppressWarnings("ImmutableEnumChecker")
  private final Route route;

  ApiRoute(Route route) {
    this.route = route;
  }

  String method() {
    return route.method();
  }

  String path() {
    return route.path();
  }
}
