package org.gpuacct.server.access;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whom the configuration gives a role. A name that starts with @ is a Unix group's. */
public record Roles(
    List<String> admins, List<String> support, List<Manager> managers, boolean acceptsMunge) {
  /** With no cluster, they manage the accounts of these names on all. */
  public record Manager(List<String> who, List<String> accounts, @Nullable String cluster) {
    /** Schedulers put names into lower case, and people do not. */
    boolean manages(String accountsCluster, String account) {
      return (cluster == null || cluster.equalsIgnoreCase(accountsCluster))
          && accounts.stream().anyMatch(account::equalsIgnoreCase);
    }
  }
}
