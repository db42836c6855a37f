package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.model.AdminNotice;
import org.jdbi.v3.core.Handle;

/** The tables, within one transaction. */
public record Tables(
    AttemptTable attempts,
    AttemptSearch search,
    AllocationTable allocations,
    ChunkTable chunks,
    StallTable stalls,
    BatchTable batches,
    OutboxTable outbox,
    UnassignedTable unassigned,
    MessageTable messages,
    HostTable hosts,
    PhaseTable phases,
    PauseTable pauses,
    LogTable log,
    OrderTable orders,
    ExemptionTable exemptions,
    ClusterTable clusters,
    NodeTable nodes,
    AgentTable agents,
    SchedulerNodeTable schedulerNodes,
    PlacementTable placements,
    FaultTable faults,
    TokenTable tokens,
    CredentialTable credentials,
    ImportTable imports,
    RollupTable rollups,
    MovedTable moved,
    CapacityTable capacity,
    WaitTable waits,
    GpuTable gpus,
    HeldLocks locks,
    List<String> logLines) {
  static Tables on(Handle handle, ChunkTable.MovedChunks store, HeldLocks locks) {
    return new Tables(
        new AttemptTable(handle),
        new AttemptSearch(handle),
        new AllocationTable(handle),
        new ChunkTable(handle, store),
        new StallTable(handle),
        new BatchTable(handle),
        new OutboxTable(handle),
        new UnassignedTable(handle),
        new MessageTable(handle),
        new HostTable(handle),
        new PhaseTable(handle),
        new PauseTable(handle),
        new LogTable(handle),
        new OrderTable(handle),
        new ExemptionTable(handle),
        new ClusterTable(handle),
        new NodeTable(handle),
        new AgentTable(handle),
        new SchedulerNodeTable(handle),
        new PlacementTable(handle),
        new FaultTable(handle),
        new TokenTable(handle),
        new CredentialTable(handle),
        new ImportTable(handle),
        new RollupTable(handle),
        new MovedTable(handle),
        new CapacityTable(handle),
        new WaitTable(handle),
        new GpuTable(handle),
        locks,
        new ArrayList<>());
  }

  public HeldSamples held() {
    return new HeldSamples(chunks);
  }

  /** Keeps ingest from changing some attempts and their figures until this commit ends. */
  public void lockAttempts(List<AttemptRow> rows) {
    List<Lock> needed =
        new ArrayList<>(allocations.nodeLocks(rows.stream().map(AttemptRow::id).toList()));
    rows.forEach(row -> needed.add(Lock.onJob(JobId.of(row.key()))));
    locks.require(needed);
  }

  /** Tells the admins and the log, unless that would repeat a notice. */
  public void tell(AdminNotice notice, long nowMs) {
    if (messages().add(notice, nowMs)) {
      say(notice.subject() + ": " + notice.text().strip().replaceAll("\\s+", " "));
    }
  }

  /** Logs it once the commit is made. */
  public void say(String line) {
    logLines.add(line);
  }
}
