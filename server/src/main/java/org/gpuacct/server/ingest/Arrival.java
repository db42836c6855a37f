package org.gpuacct.server.ingest;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.GroupCommit;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.Lock;
import org.jspecify.annotations.Nullable;

/** A shipment that is unpacked, and is its sender's to send. */
record Arrival(
    Shipment shipment,
    @Nullable String cluster,
    List<Batch> batches,
    long receivedMs,
    NodeClaim claim,
    Set<Lock> locks,
    long sampleCount)
    implements GroupCommit.Item {
  static Arrival of(Sender sender, Shipment shipment, long receivedMs) {
    AtomicLong count = new AtomicLong();
    List<Batch> batches =
        shipment.batches().stream().map(bytes -> Batch.decode(bytes, count)).toList();
    sender.checkCluster(shipment.cluster());
    List<String> names = new ArrayList<>();
    Set<Lock> locks = new HashSet<>();
    for (Batch batch : batches) {
      locks.add(Lock.onSpool(batch.spoolId()));
      for (Allocation allocation : batch.allocations()) {
        sender.checkCluster(allocation.attempt().key().cluster());
        names.add(allocation.node());
        locks.add(Lock.onJob(JobId.of(allocation.attempt().key())));
      }
      batch.unassigned().forEach(use -> names.add(use.node()));
      for (HostSample sample : batch.hosts()) {
        sender.checkCluster(sample.key().cluster());
        names.add(sample.node());
      }
      for (Batch.Mark mark : batch.marks()) {
        sender.checkCluster(mark.phase().key().cluster());
        names.add(mark.node());
      }
      batch.notices().forEach(notice -> locks.add(Lock.onNotice(notice)));
    }
    NodeClaim claim = new NodeClaim(sender, shipment.node(), names.stream());
    claim.locks().forEach(locks::add);
    return new Arrival(
        shipment,
        sender.cluster() != null ? sender.cluster() : shipment.cluster(),
        batches,
        receivedMs,
        claim,
        locks,
        count.get());
  }

  long clockErrorMs() {
    return shipment.sentMs() - receivedMs;
  }

  /** Up to when its node has told all; 0 where it does not show that. */
  long throughMs() {
    return batches.isEmpty()
        ? shipment.sentMs()
        : batches.stream()
            .flatMap(batch -> batch.series().stream())
            .flatMap(series -> series.samples().stream())
            .mapToLong(Sample::endMs)
            .reduce(0, Math::max);
  }
}
