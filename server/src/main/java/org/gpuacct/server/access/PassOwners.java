package org.gpuacct.server.access;

import static java.util.Objects.requireNonNullElse;

import java.util.Objects;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Log;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.PassTable;

/**
 * Ties passes to their owners' Unix accounts. A directory that is down often answers as if it had
 * no such user, so a pass stops working at once, and is deleted only after a while.
 */
public record PassOwners(Database database, Clocks clocks) {
  private static final long TURN_MS = 10 * 60_000;
  private static final long LONGEST_OUTAGE_MS = 7 * 86_400_000L;

  /** A browser's session is short, and may be of a user whom only a login node knows. */
  static boolean isThere(PassTable.Row pass) {
    if (pass.uid() == null && pass.kind() != PassTable.Kind.TOKEN) {
      return true;
    }
    Directory.Account account = Directory.account(pass.userName());
    return account.isAnswered()
        ? account.uid() != null && (pass.uid() == null || account.uid().equals(pass.uid()))
        : pass.ownerGoneMs() == null;
  }

  public long turn() {
    long nowMs = clocks.wallMs();
    for (PassTable.Row token :
        database.read(tables -> tables.passes().of(PassTable.Kind.TOKEN, null))) {
      Directory.Account account = Directory.account(token.userName());
      Long uid = account.uid();
      Long goneMs = uid == null ? requireNonNullElse(token.ownerGoneMs(), nowMs) : null;
      boolean isAnothers = uid != null && token.uid() != null && !uid.equals(token.uid());
      if (!account.isAnswered()) {
        continue;
      }
      if (isAnothers || (goneMs != null && nowMs - goneMs > LONGEST_OUTAGE_MS)) {
        database.write(tables -> tables.passes().delete(token));
        Log.say(
            "the token "
                + token.name()
                + " has ended, since the account of "
                + token.userName()
                + " is gone");
      } else if (!Objects.equals(goneMs, token.ownerGoneMs())
          || (uid != null && token.uid() == null)) {
        database.write(
            tables -> tables.passes().setOwner(token, uid == null ? token.uid() : uid, goneMs));
      }
    }
    return TURN_MS;
  }
}
