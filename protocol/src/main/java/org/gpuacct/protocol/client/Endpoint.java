package org.gpuacct.protocol.client;

import java.util.Optional;

/** Where the server is, and how it learns who calls. Its text names it in messages. */
public interface Endpoint {
  /** Throws a {@link Failure} that says what to do. */
  Connection connect();

  /** The value of one request's Authorization header, if it needs one. */
  Optional<String> authorization();
}
