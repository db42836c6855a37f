package org.gpuacct.agent.warn;

import java.util.function.BooleanSupplier;
import org.gpuacct.host.Programs;
import org.gpuacct.host.Worker;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.schedulers.NodeScheduler;

/** Passes the policy's warnings on to the jobs of this node. */
public final class NodeWarner implements AutoCloseable {
  private static final long INTERVALS = 3;

  private final Worker worker;

  public NodeWarner(
      NodeScheduler scheduler,
      ServerClient server,
      String node,
      BooleanSupplier hasJobs,
      long intervalMs) {
    WarningFeed feed =
        new WarningFeed(
            server,
            Route.get("ingest/node-warnings"),
            new JobStreams(scheduler, Programs.SYSTEM)::write);
    worker =
        new Worker(
            "passing on of warnings",
            () -> {
              if (hasJobs.getAsBoolean()) {
                scheduler
                    .knownCluster()
                    .ifPresent(
                        cluster ->
                            feed.fetch(
                                QueryString.NONE.with("cluster", cluster).with("node", node)));
              }
              return INTERVALS * intervalMs;
            });
  }

  public void start() {
    worker.start();
  }

  @Override
  public void close() {
    worker.close();
  }
}
