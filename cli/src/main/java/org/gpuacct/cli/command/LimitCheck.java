package org.gpuacct.cli.command;

import org.gpuacct.server.query.Jobs;

/** The bound on a list's length. */
final class LimitCheck {
  private LimitCheck() {}

  static int of(int limit) {
    if (limit < 1 || limit > Jobs.MAX_LISTED) {
      throw new WrongCall("--limit must be 1 to " + Jobs.MAX_LISTED);
    }
    return limit;
  }
}
