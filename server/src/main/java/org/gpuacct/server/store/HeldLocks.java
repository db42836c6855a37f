package org.gpuacct.server.store;

import java.util.Collection;
import java.util.Set;

/**
 * The locks that a commit has. It takes them all at its start and in one order, so they cause no
 * deadlock.
 */
public final class HeldLocks {
  /** Has a commit taken back, and done again with more locks. */
  static final class Missing extends RuntimeException {
    private static final long serialVersionUID = 1;

    final transient Collection<Lock> locks;

    Missing(Collection<Lock> locks) {
      super(null, null, false, false);
      this.locks = locks;
    }
  }

  private final Set<Lock> held;

  HeldLocks(Set<Lock> held) {
    this.held = held;
  }

  /** For what a commit finds that it needs. Unless it has them all, it starts again. */
  public void require(Collection<Lock> locks) {
    if (!held.contains(Lock.EVERYTHING) && !held.containsAll(locks)) {
      throw new Missing(locks);
    }
  }
}
