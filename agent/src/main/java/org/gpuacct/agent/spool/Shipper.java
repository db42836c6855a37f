package org.gpuacct.agent.spool;

import java.io.IOException;
import java.util.Optional;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.Shipment;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Worker;

/**
 * Sends the spool to the server, in order, so that a job's end never arrives before its samples.
 */
public final class Shipper implements AutoCloseable {
  private static final long IDLE_MS = 60_000;

  private final Spool spool;
  private final ServerClient server;
  private final String node;
  private final Timeline timeline;
  private final Worker worker = new Worker("shipper", this::ship);

  public Shipper(Spool spool, ServerClient server, String node, Timeline timeline) {
    this.spool = spool;
    this.server = server;
    this.node = node;
    this.timeline = timeline;
  }

  public void start() {
    worker.start();
  }

  public void submit(byte[] batch) {
    spool.append(batch);
    worker.wake();
  }

  /** Ships what it can first, since the spool of a diskless node does not outlive it. */
  @Override
  public void close() {
    worker.close();
    try {
      ship();
    } catch (IOException | Failure e) {
      Log.say("some data stays in the spool until the next start");
    }
  }

  private long ship() throws IOException {
    for (Optional<Spool.Pending> next = spool.pending(); next.isPresent(); next = spool.pending()) {
      server.post(
          Shipment.ROUTE, new Shipment(node, timeline.nowMs(), next.get().batches()).encode());
      spool.acknowledge(next.get());
    }
    return IDLE_MS;
  }
}
