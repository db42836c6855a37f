package org.gpuacct.server.ingest;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Checks that a shipment is its sender's to send, and notes that the node is alive. */
final class ShipmentCheck {
  /** With one token on many hosts, a name stays with the address that uses it until then. */
  private static final long NAME_KEPT_MS = 5 * 60_000;

  private static final long MAX_CLOCK_ERROR_MS = 30_000;
  private static final long MAX_INTERVAL_MS = 60_000;

  private final Clocks clocks;
  private final Map<Long, LastingFault> clockTroubles = new ConcurrentHashMap<>();

  ShipmentCheck(Clocks clocks) {
    this.clocks = clocks;
  }

  /** Returns the node's id. */
  long admit(
      Tables tables, Sender sender, Shipment shipment, List<Batch> batches, long receivedMs) {
    sender.checkCluster(shipment.cluster());
    Set<String> otherNames = new HashSet<>();
    long throughMs = batches.isEmpty() ? shipment.sentMs() : 0;
    for (Batch batch : batches) {
      for (Allocation allocation : batch.allocations()) {
        sender.checkCluster(allocation.attempt().key().cluster());
        otherNames.add(allocation.node());
      }
      batch.unassigned().forEach(use -> otherNames.add(use.node()));
      for (HostSample sample : batch.hosts()) {
        sender.checkCluster(sample.key().cluster());
        otherNames.add(sample.node());
      }
      for (Batch.Mark mark : batch.marks()) {
        sender.checkCluster(mark.phase().key().cluster());
        otherNames.add(mark.node());
      }
      for (Batch.Series series : batch.series()) {
        throughMs = series.samples().stream().mapToLong(Sample::endMs).reduce(throughMs, Math::max);
      }
    }
    otherNames.remove(shipment.node());
    otherNames.forEach(name -> claim(tables, sender, name));
    long id = claim(tables, sender, shipment.node());
    String cluster = sender.cluster() != null ? sender.cluster() : shipment.cluster();
    if (cluster != null) {
      tables.clusters().add(cluster);
    }
    long errorMs = shipment.sentMs() - receivedMs;
    NodeTable.Node before = tables.nodes().find(sender.realm(), shipment.node()).orElseThrow();
    if (before.intervalMs() > 0 && Math.abs(errorMs - before.clockErrorMs()) > MAX_CLOCK_ERROR_MS) {
      // One of the two clocks has stepped, so a suspension may have been noted in the wrong place.
      tables.pauses().restartOn(id, shipment.sentMs());
    }
    tables
        .nodes()
        .setProgress(
            id,
            cluster,
            Math.clamp(shipment.intervalMs(), 1, MAX_INTERVAL_MS),
            errorMs,
            throughMs,
            shipment.backlog());
    checkClock(id, shipment.node(), errorMs);
    return id;
  }

  /** Returns the node's id. */
  long claim(Tables tables, Sender sender, String name) {
    if (!sender.maySpeakFor(name)) {
      throw new Rejection(
          Rejection.Reason.FORBIDDEN,
          "this host's token is for "
              + sender.nodes()
              + ", not for "
              + name
              + "; give it its own token, or correct agent.node");
    }
    boolean isTaken =
        sender.mayShareToken()
            && tables
                .nodes()
                .find(sender.realm(), name)
                .filter(
                    node ->
                        !Objects.equals(node.address(), sender.address())
                            && clocks.wallMs() - node.heardMs() < NAME_KEPT_MS)
                .isPresent();
    if (isTaken) {
      throw new Rejection(
          Rejection.Reason.CONFLICT,
          "a host at another address is "
              + name
              + "; give each node its own name or, if this one has moved, wait "
              + NAME_KEPT_MS / 60_000
              + " minutes");
    }
    return tables.nodes().heard(sender.realm(), name, sender.address(), clocks.wallMs());
  }

  private void checkClock(long id, String node, long errorMs) {
    LastingFault trouble = clockTroubles.computeIfAbsent(id, _ -> new LastingFault());
    if (Math.abs(errorMs) > MAX_CLOCK_ERROR_MS) {
      trouble.report(
          "the clock of "
              + node
              + " is "
              + Math.abs(errorMs) / 1000
              + " s "
              + (errorMs > 0 ? "ahead" : "behind")
              + "; set it right, and its agent follows while no job holds a GPU there");
    } else {
      trouble.clear("the clock of " + node + " is right again");
    }
  }
}
