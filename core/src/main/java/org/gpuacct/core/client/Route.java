package org.gpuacct.core.client;

/** All that the server answers. docs/formats.md gives the parameters. */
public enum Route {
  HEALTH("GET", "health"),
  JOBS("GET", "jobs"),
  JOB("GET", "job"),
  SAMPLES("GET", "samples"),
  TOP("GET", "top"),
  NODES("GET", "nodes"),
  UNASSIGNED("GET", "unassigned"),
  FAULTS("GET", "faults"),
  ACCOUNTS("GET", "accounts"),
  ACCOUNT("GET", "account"),
  WASTE("GET", "waste"),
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
  ENDPOINT("GET", "endpoint"),
  BATCHES("POST", "ingest/batches"),
  SURVEY("POST", "ingest/survey"),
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
