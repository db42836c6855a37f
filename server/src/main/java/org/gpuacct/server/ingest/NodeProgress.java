package org.gpuacct.server.ingest;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.gpuacct.host.LastingFault;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Notes that nodes are alive, how far they have got, and how their clocks stand. */
final class NodeProgress {
  private static final long MAX_CLOCK_ERROR_MS = 30_000;
  private static final long MAX_INTERVAL_MS = 60_000;

  private final Map<Long, LastingFault> clockTroubles = new ConcurrentHashMap<>();

  /** When this server last heard each node, by its id. */
  private final Map<Long, Long> heardMs = new ConcurrentHashMap<>();

  void noteShipments(Tables tables, List<Arrival> arrivals, long nowMs) {
    restartPauses(tables, arrivals);
    List<NodeTable.Progress> progress = new ArrayList<>();
    for (Arrival arrival : arrivals) {
      NodeTable.Node before = arrival.claim().node();
      Shipment shipment = arrival.shipment();
      progress.add(
          new NodeTable.Progress(
              before.id(),
              nowMs,
              arrival.cluster(),
              Math.clamp(shipment.intervalMs(), 1, MAX_INTERVAL_MS),
              arrival.clockErrorMs(),
              arrival.throughMs(),
              shipment.backlog()));
      heardMs.put(before.id(), nowMs);
      checkClock(before, arrival.clockErrorMs());
    }
    arrivals.stream()
        .flatMap(
            one ->
                Stream.ofNullable(one.cluster())
                    .filter(name -> !name.equals(one.claim().node().cluster())))
        .distinct()
        .sorted()
        .forEach(tables.clusters()::add);
    tables.nodes().setProgress(progress);
  }

  void noteHeard(Tables tables, List<Long> nodeIds, long nowMs) {
    tables.nodes().setHeard(nodeIds, nowMs);
    nodeIds.forEach(id -> heardMs.put(id, nowMs));
  }

  /** Whether no other server has heard it since this one did. */
  boolean wasLastHeardHere(NodeTable.Node node) {
    return heardMs.getOrDefault(node.id(), Long.MIN_VALUE) >= node.heardMs();
  }

  /**
   * Where one of the two clocks has stepped, a suspension may have been noted in the wrong place.
   */
  private static void restartPauses(Tables tables, List<Arrival> arrivals) {
    List<Arrival> stepped =
        arrivals.stream()
            .filter(
                one ->
                    one.claim().node().intervalMs() > 0
                        && Math.abs(one.clockErrorMs() - one.claim().node().clockErrorMs())
                            > MAX_CLOCK_ERROR_MS)
            .toList();
    tables
        .locks()
        .require(
            tables
                .attempts()
                .runningOn(stepped.stream().map(one -> one.claim().node().id()).toList())
                .stream()
                .map(Lock::onJob)
                .toList());
    stepped.forEach(
        one -> tables.pauses().restartOn(one.claim().node().id(), one.shipment().sentMs()));
  }

  private void checkClock(NodeTable.Node node, long errorMs) {
    LastingFault trouble = clockTroubles.computeIfAbsent(node.id(), _ -> new LastingFault());
    if (Math.abs(errorMs) > MAX_CLOCK_ERROR_MS) {
      trouble.report(
          "the clock of "
              + node.name()
              + " is "
              + Math.abs(errorMs) / 1000
              + " s "
              + (errorMs > 0 ? "ahead" : "behind")
              + "; set it right, and its agent follows while no job holds a GPU there");
    } else {
      trouble.clear("the clock of " + node.name() + " is right again");
    }
  }
}
