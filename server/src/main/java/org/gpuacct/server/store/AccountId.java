package org.gpuacct.server.store;

import org.jspecify.annotations.Nullable;

/** An account of one cluster. */
public record AccountId(String cluster, String name) {
  /** With no cluster, an account of that name on any will do. */
  public boolean matches(String account, @Nullable String onCluster) {
    return name.equals(account) && (onCluster == null || cluster.equals(onCluster));
  }
}
