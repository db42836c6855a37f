package org.gpuacct.server.api;

import java.io.IOException;
import java.util.function.Supplier;
import org.gpuacct.server.access.Caller;

/**
 * Keeps any one user, and the nodes' backlogs, from taking the threads, connections or memory that
 * others need.
 */
public final class Admission {
  /** More than a node's samples of one interval take. */
  static final int SMALL_BODY_BYTES = 16 << 10;

  private static final int MOST_OF_A_USER = 24;

  private final Turnstile users =
      new Turnstile(
          3,
          MOST_OF_A_USER,
          "you have "
              + MOST_OF_A_USER
              + " requests under way, which is the limit; wait for their answers");
  private final Turnstile large =
      new Turnstile(4, 64, "the server is busy with other nodes' backlogs; this is tried again");

  /** Takes the length of the request's body, which is negative where it is not known. */
  <T> T pass(Caller caller, boolean mayBeLarge, long bodyBytes, Turnstile.Work<T> work)
      throws IOException {
    if (mayBeLarge) {
      return bodyBytes >= 0 && bodyBytes <= SMALL_BODY_BYTES ? work.run() : large.pass("", work);
    }
    return caller.user() == null ? work.run() : users.pass(caller.user(), work);
  }

  /** For a request that has no body. */
  public <T> T pass(Caller caller, Supplier<T> work) throws IOException {
    return pass(caller, false, 0, work::get);
  }
}
