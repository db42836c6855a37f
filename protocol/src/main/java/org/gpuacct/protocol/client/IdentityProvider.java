package org.gpuacct.protocol.client;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A cluster that knows its hosts and users by tokens of its own, and tells the server whose one is.
 * Calls may block for seconds, and throw a {@link Failure} when the cluster cannot be asked.
 */
public interface IdentityProvider extends AutoCloseable {
  /** Starts an Authorization header, which goes on with the cluster's name and the token. */
  String SCHEME = "Cluster";

  /** The holder of a token. */
  sealed interface Identity {}

  /** An agent or a steward, which speaks for one node. */
  record Host(Token.Role role, String node) implements Identity {}

  /**
   * Anyone else.
   *
   * @param seen the accounts whose jobs they may see, each from a time on: its name may have been
   *     another's
   * @param changeable those among them whose jobs they may end
   */
  record User(String name, boolean seesAll, Map<String, Long> seen, List<String> changeable)
      implements Identity {}

  String cluster();

  /**
   * Empty for a token that the cluster does not accept.
   *
   * @param accounts gives those that the cluster's jobs have had
   */
  Optional<Identity> review(String token, Supplier<List<String>> accounts);

  /** Leaves the server's address where the cluster's hosts and users look for it. */
  void announce(ServerAddress server);

  @Override
  void close();
}
