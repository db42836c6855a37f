package org.gpuacct.server.access;

import static java.util.Objects.requireNonNullElse;

import java.util.Objects;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.server.store.CredentialTable;
import org.gpuacct.server.store.Database;

/**
 * Ties credentials to their owners' Unix accounts. A directory that is down often answers as if it
 * had no such user, so a credential stops working at once, and is deleted only after a while.
 */
public record CredentialOwners(Database database, Clocks clocks) {
  private static final long TURN_MS = 10 * 60_000;
  private static final long LONGEST_OUTAGE_MS = 7 * 86_400_000L;

  /** A browser's session is short, and may be of a user whom only a login node knows. */
  static boolean isThere(CredentialTable.Row pass) {
    if (pass.uid() == null && pass.kind() != CredentialTable.Kind.TOKEN) {
      return true;
    }
    UserDirectory.Account account = UserDirectory.account(pass.userName());
    return account.isAnswered()
        ? account.uid() != null && (pass.uid() == null || account.uid().equals(pass.uid()))
        : pass.ownerGoneMs() == null;
  }

  public long turn() {
    long nowMs = clocks.wallMs();
    for (CredentialTable.Row token :
        database.read(tables -> tables.credentials().of(CredentialTable.Kind.TOKEN, null))) {
      UserDirectory.Account account = UserDirectory.account(token.userName());
      Long uid = account.uid();
      Long goneMs = uid == null ? requireNonNullElse(token.ownerGoneMs(), nowMs) : null;
      boolean isAnothers = uid != null && token.uid() != null && !uid.equals(token.uid());
      if (!account.isAnswered()) {
        continue;
      }
      if (isAnothers || (goneMs != null && nowMs - goneMs > LONGEST_OUTAGE_MS)) {
        database.write(tables -> tables.credentials().delete(token));
        Log.say(
            "the token "
                + token.name()
                + " has ended, since the account of "
                + token.userName()
                + " is gone");
      } else if (!Objects.equals(goneMs, token.ownerGoneMs())
          || (uid != null && token.uid() == null)) {
        database.write(
            tables ->
                tables.credentials().setOwner(token, uid == null ? token.uid() : uid, goneMs));
      }
    }
    return TURN_MS;
  }
}
