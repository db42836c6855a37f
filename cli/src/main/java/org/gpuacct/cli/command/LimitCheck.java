package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.host.Log;
import org.gpuacct.reports.Limits;

/** The bound on a list's length. */
final class LimitCheck {
  private LimitCheck() {}

  static int of(int limit) {
    if (limit < 1 || limit > Limits.MAX_LISTED) {
      throw new UsageError("--limit must be 1 to " + Limits.MAX_LISTED);
    }
    return limit;
  }

  static void sayIfCut(int shown, int all, String what) {
    if (shown < all) {
      Log.say(
          "these are "
              + shown
              + " of "
              + all
              + " "
              + what
              + "; "
              + (shown < Limits.MAX_LISTED
                  ? "--limit shows more"
                  : "--user, --account or --cluster shows others"));
    }
  }

  /** For a list that has no limit but the server's. */
  static void sayIfFull(List<?> rows) {
    if (rows.size() == Limits.MAX_LISTED) {
      Log.say("these are the newest " + rows.size() + "; --cluster shows others");
    }
  }
}
