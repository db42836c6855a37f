package org.gpuacct.server.access;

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
  public void require(Right right) {
    if (!rights.contains(right)) {
      throw new Refusal(Refusal.FORBIDDEN, right.refusal());
    }
  }
}
