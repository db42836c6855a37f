package org.gpuacct.schedulers;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.IdentityProvider;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler that runs gpuacct itself, and by whose tokens hosts and users find the server and are
 * known to it. Nothing here asks anyone until its result is used.
 */
public interface Platform {
  /**
   * What the admin chooses at `setup`.
   *
   * @param url the server's address from outside the cluster
   */
  record Choices(
      @Nullable String cluster,
      @Nullable String image,
      boolean withServer,
      @Nullable String url,
      @Nullable String runtimeClass) {
    public static final Choices NONE = new Choices(null, null, false, null, null);
  }

  SetupInstructions install(Choices choices);

  /** The starts of the names of the jars that its agent needs beyond the usual ones. */
  List<String> libraries();

  /** Present where the platform has given this process a token for gpuacct. */
  Optional<Endpoint> hostsServer();

  /** Whether this user has the files for signing in to such a cluster. */
  boolean hasUsersFiles();

  /** The server, by that token or else by those files. */
  Endpoint server();

  /** One for each of these files, and one for the cluster that this process runs in, if any. */
  List<IdentityProvider> providers(List<Path> files);
}
