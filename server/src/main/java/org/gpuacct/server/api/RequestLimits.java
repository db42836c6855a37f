package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Supplier;
import org.gpuacct.server.access.Caller;

/**
 * Keeps any one user, and the nodes' backlogs, from taking the threads, connections or memory that
 * others need.
 */
public final class RequestLimits {
  /** More than a node's samples of one interval take. */
  static final int SMALL_BODY_BYTES = 16 << 10;

  private static final int MOST_OF_A_USER = 24;
  private static final int MOST_DOWNLOADS = 3;

  private final ConcurrencyLimiter users =
      new ConcurrencyLimiter(
          3,
          MOST_OF_A_USER,
          "you have "
              + MOST_OF_A_USER
              + " requests under way, which is the limit; wait for their answers");
  private final ConcurrencyLimiter downloads =
      new ConcurrencyLimiter(
          MOST_DOWNLOADS,
          MOST_DOWNLOADS,
          "you have "
              + MOST_DOWNLOADS
              + " downloads under way, which is the limit; wait for one to end");
  private final ConcurrencyLimiter large =
      new ConcurrencyLimiter(
          4, 64, "the server is busy with other nodes' backlogs; this is tried again");

  /** For a request with a small body or none. */
  public <T> T pass(Caller caller, Supplier<T> work) {
    return caller.user() == null ? work.get() : users.pass(caller.user(), work);
  }

  /** A download takes as long as its reader likes, so the user's other requests pass it. */
  void passDownload(Caller caller, Runnable sending) {
    downloads.pass(
        requireNonNullElse(caller.user(), ""),
        () -> {
          sending.run();
          return true;
        });
  }

  /** For one that may bring a backlog. Its length is negative where it is not known. */
  <T> T passBySize(long bodyBytes, Supplier<T> work) {
    return bodyBytes >= 0 && bodyBytes <= SMALL_BODY_BYTES ? work.get() : large.pass("", work);
  }
}
