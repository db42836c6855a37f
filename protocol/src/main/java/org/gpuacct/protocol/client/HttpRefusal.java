package org.gpuacct.protocol.client;

import org.gpuacct.model.Failure;
import org.gpuacct.model.Rejection;

/** The server's no, with its status in HTTP. */
public final class HttpRefusal extends Failure {
  public static final int BAD_REQUEST = 400;
  public static final int UNKNOWN_CALLER = 401;
  public static final int FORBIDDEN = 403;
  public static final int NOT_FOUND = 404;
  public static final int TOO_SLOW = 408;
  public static final int CONFLICT = 409;
  public static final int TOO_LARGE = 413;
  public static final int TOO_MANY = 429;
  public static final int UNAVAILABLE = 503;
  private static final long serialVersionUID = 1;

  private final int status;

  public HttpRefusal(int status, String sentence) {
    super(sentence);
    this.status = status;
  }

  public static HttpRefusal of(Rejection rejection) {
    return new HttpRefusal(
        switch (rejection.reason()) {
          case INVALID -> BAD_REQUEST;
          case UNKNOWN_CALLER -> UNKNOWN_CALLER;
          case FORBIDDEN -> FORBIDDEN;
          case NOT_FOUND -> NOT_FOUND;
          case CONFLICT -> CONFLICT;
        },
        reason(rejection));
  }

  public int status() {
    return status;
  }
}
