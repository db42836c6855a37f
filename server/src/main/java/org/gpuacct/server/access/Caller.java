package org.gpuacct.server.access;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Who is asking, and what follows from that.
 *
 * @param user null for a host that asks for itself
 */
public record Caller(@Nullable String user, Set<Right> rights, Scope scope, Sender sender) {
  /** The jobs that it may change. Seeing a job is not enough for that. */
  public Scope own(Scope seen) {
    return rights.contains(Right.ADMINISTER) ? seen : seen.ownedBy(requireNonNull(user), Set.of());
  }

  public void require(Right right) {
    if (!rights.contains(right)) {
      throw new Refusal(Refusal.FORBIDDEN, right.refusal());
    }
  }
}
