package org.gpuacct.protocol.client;

/** An address of the API, as a client names it. The server's OpenAPI description has them all. */
public record Route(String method, String path) {
  public static final String PREFIX = "/api/v1/";

  /** Names the user for whom a host's token vouches. */
  public static final String USER_HEADER = "Gpuacct-User";

  public static Route get(String name) {
    return new Route("GET", PREFIX + name);
  }

  public static Route post(String name) {
    return new Route("POST", PREFIX + name);
  }
}
