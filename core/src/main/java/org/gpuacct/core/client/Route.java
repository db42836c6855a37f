package org.gpuacct.core.client;

/** All that the server answers. The server's OpenAPI description gives the parameters. */
public enum Route {
  HEALTH("GET", "health"),
  OPENAPI("GET", "openapi.json"),
  JOBS("GET", "jobs"),
  JOB("GET", "job"),
  SAMPLES("GET", "samples"),
  SAMPLES_CSV("GET", "samples.csv"),
  SERIES("GET", "series"),
  TOP("GET", "top"),
  NODES("GET", "nodes"),
  NODE_STATUS("GET", "node-status"),
  AGENTS("GET", "agents"),
  UNASSIGNED("GET", "unassigned"),
  FAULTS("GET", "faults"),
  ACCOUNTS("GET", "accounts"),
  ACCOUNT("GET", "account"),
  WASTE("GET", "waste"),
  TREND("GET", "trend"),
  NO_GPU("POST", "no-gpu"),
  POLICY("GET", "policy"),
  SIMULATE("GET", "policy/simulate"),
  SNOOZE("POST", "policy/snooze"),
  EXEMPT("POST", "policy/exempt"),
  UNEXEMPT("POST", "policy/unexempt"),
  PAUSE("POST", "policy/pause"),
  RESUME("POST", "policy/resume"),
  TOKENS("GET", "tokens"),
  TOKEN_CREATE("POST", "tokens/create"),
  TOKEN_ROTATE("POST", "tokens/rotate"),
  TOKEN_REVOKE("POST", "tokens/revoke"),
  PERSONAL_TOKENS("GET", "personal-tokens"),
  PERSONAL_TOKEN_CREATE("POST", "personal-tokens/create"),
  PERSONAL_TOKEN_REVOKE("POST", "personal-tokens/revoke"),
  LINK("POST", "sign-in-link"),
  ENDPOINT("GET", "endpoint"),
  CLUSTERS("GET", "clusters"),
  IMPORT("POST", "import"),
  IMPORT_JOIN("POST", "import/join"),
  IMPORT_FORGET("POST", "import/forget"),
  BATCHES("POST", "ingest/batches"),
  AGENT_STATUS("POST", "ingest/status"),
  SURVEY("POST", "ingest/survey"),
  NODE_LIST("POST", "ingest/nodes"),
  ACCOUNT_TREE("POST", "ingest/accounts"),
  QUESTIONS("GET", "ingest/questions"),
  ORDERS("POST", "ingest/orders"),
  SUMMARIES("POST", "ingest/summaries");

  public static final String PREFIX = "/api/v1/";

  /** Names the user for whom a host's token vouches. */
  public static final String USER_HEADER = "Gpuacct-User";

  private final String method;
  private final String path;

  Route(String method, String path) {
    this.method = method;
    this.path = PREFIX + path;
  }

  public String method() {
    return method;
  }

  public String path() {
    return path;
  }
}
