package org.gpuacct.protocol.client;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.gpuacct.model.Failure;

/**
 * Several servers, any of which will do. Each new connection tries the next one first, so that a
 * server which accepts connections and fails to answer is left too.
 */
final class Failover implements Endpoint {
  private final List<Endpoint> servers;
  private final AtomicInteger turn = new AtomicInteger(new Random().nextInt(1 << 16));
  private volatile Endpoint latest;

  Failover(List<Endpoint> servers) {
    this.servers = servers;
    latest = servers.getFirst();
  }

  @Override
  public Connection connect() {
    for (int left = servers.size() - 1; ; left--) {
      try {
        Endpoint server = servers.get(Math.floorMod(turn.getAndIncrement(), servers.size()));
        latest = server;
        return server.connect();
      } catch (Failure e) {
        if (left == 0) {
          throw e;
        }
      }
    }
  }

  @Override
  public Optional<String> authorization() {
    return latest.authorization();
  }

  @Override
  public String toString() {
    return latest.toString();
  }
}
