package org.gpuacct.agent.spool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.host.Log;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.RestoreNotice;
import org.gpuacct.protocol.format.Shipment;

/**
 * Sends the spool to the server, in order, so that a job's end never arrives before its samples.
 */
public final class Shipper implements AutoCloseable {
  /** After an outage, refusing every node every few seconds would be all that the server does. */
  public static final long LONGEST_BACK_OFF_MS = 60_000;

  private final Spool spool;
  private final ServerClient server;
  private final long intervalMs;
  private final String node;
  private final Supplier<Optional<String>> cluster;
  private final Timeline timeline;
  private final Runnable afterShipping;
  private final Worker worker = new Worker("shipper", this::turn);
  private final long startMs;
  private volatile long sampledMs;
  private long notBeforeMs;

  public Shipper(
      Spool spool,
      ServerClient server,
      String node,
      Supplier<Optional<String>> cluster,
      long intervalMs,
      Timeline timeline,
      Runnable afterShipping) {
    this.afterShipping = afterShipping;
    this.spool = spool;
    this.server = server;
    this.node = node;
    this.cluster = cluster;
    this.intervalMs = intervalMs;
    this.timeline = timeline;
    this.startMs = timeline.nowMs();
    this.sampledMs = startMs;
  }

  public void start() {
    worker.start();
  }

  public void submit(byte[] batch) {
    spool.append(batch);
    worker.wake();
  }

  /** Only samples tell the server how far the node has come, so other batches do not count. */
  public void noteSamples() {
    sampledMs = timeline.nowMs();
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

  /**
   * A node whose GPUs give no samples still speaks, so that they count as sick and not as stale.
   */
  private long turn() throws IOException {
    long quietLimitMs = intervalMs * 3 / 2;
    if (timeline.nowMs() < notBeforeMs) {
      spool.sync();
      return notBeforeMs - timeline.nowMs();
    }
    try {
      ship();
    } catch (HttpRefusal e) {
      if (e.status() == HttpRefusal.TOO_MANY) {
        notBeforeMs = timeline.nowMs() + ThreadLocalRandom.current().nextLong(LONGEST_BACK_OFF_MS);
      }
      throw e;
    }
    if (timeline.nowMs() - sampledMs >= quietLimitMs) {
      Optional<RestoreNotice> restore = send(List.of());
      if (restore.isPresent()) {
        spool.resendAfter(restore.get());
      }
      noteSamples();
    }
    afterShipping.run();
    return quietLimitMs - (timeline.nowMs() - sampledMs);
  }

  /** Sends all that waits, or throws at the first fault. */
  public void ship() throws IOException {
    spool.sync();
    for (Optional<Spool.Pending> next = spool.pending(); next.isPresent(); next = spool.pending()) {
      Optional<RestoreNotice> restore = send(next.get().batches());
      spool.acknowledge(next.get());
      if (restore.isPresent()) {
        spool.resendAfter(restore.get());
      }
    }
  }

  private Optional<RestoreNotice> send(List<byte[]> batches) {
    long nowMs = timeline.nowMs();
    byte[] answer =
        server.send(
            Route.post("ingest/batches"),
            new Shipment(
                    node,
                    cluster.get().orElse(null),
                    intervalMs,
                    nowMs,
                    batches,
                    spool.backlog(nowMs - startMs))
                .encode());
    return RestoreNotice.parse(new String(answer, UTF_8));
  }
}
