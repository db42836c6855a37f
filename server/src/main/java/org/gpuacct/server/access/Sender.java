package org.gpuacct.server.access;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.Rejection;
import org.jspecify.annotations.Nullable;

/**
 * The host that a request for ingest comes from. The server's own host has no limits.
 *
 * @param cluster the one that its token is for
 * @param nodes the names that its token may speak for, with commas between them and * for any text
 */
public record Sender(@Nullable String cluster, @Nullable String address, @Nullable String nodes) {
  public static final Sender LOCAL = new Sender(null, null, null);

  /** Node names are unique within it. */
  public String realm() {
    return requireNonNullElse(cluster, "");
  }

  /** Whether other hosts may have the same token, and the same right to a name. */
  public boolean mayShareToken() {
    return cluster != null && (nodes == null || nodes.contains("*") || nodes.contains(","));
  }

  public boolean maySpeakFor(String node) {
    return nodes == null
        || Stream.of(nodes.split(",", -1))
            .anyMatch(name -> node.matches(Pattern.quote(name).replace("*", "\\E.*\\Q")));
  }

  public void checkCluster(@Nullable String told) {
    if (cluster != null && told != null && !told.equals(cluster)) {
      throw new Rejection(
          Rejection.Reason.FORBIDDEN,
          "this host's token is for the cluster "
              + cluster
              + ", and its scheduler calls the cluster "
              + told
              + "; the admin makes one with `--cluster "
              + told
              + "`");
    }
  }
}
