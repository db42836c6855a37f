package org.gpuacct.server.access;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import org.gpuacct.model.Rejection;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Who is asking, and what follows from that.
 *
 * @param user null for a host that asks for itself
 * @param voucher the name of the host's token on whose word the user is known, if any
 * @param changeable the accounts whose jobs count as its own
 */
public record Caller(
    @Nullable String user,
    Set<Right> rights,
    Scope scope,
    Sender sender,
    @Nullable String voucher,
    Set<AccountId> changeable) {
  public static final Caller NOBODY =
      new Caller(null, Set.of(), Scope.ALL.onNodes(List.of()), Sender.LOCAL);

  Caller(@Nullable String user, Set<Right> rights, Scope scope, Sender sender) {
    this(user, rights, scope, sender, null, Set.of());
  }

  public boolean isStaff() {
    return rights.contains(Right.READ_CLUSTER);
  }

  /** The jobs that it may change. Seeing a job is not enough for that. */
  public Scope own(Scope seen) {
    return rights.contains(Right.ADMINISTER)
        ? seen
        : seen.ownedBy(requireNonNull(user), changeable);
  }

  public void require(Right right) {
    if (!rights.contains(right)) {
      boolean onlyReads =
          user != null && Right.READING.containsAll(rights) && !Right.READING.contains(right);
      throw new Rejection(
          Rejection.Reason.FORBIDDEN,
          onlyReads
              ? "a browser or a personal token only reads; use the gpuacct command for that"
              : right.refusal());
    }
  }
}
