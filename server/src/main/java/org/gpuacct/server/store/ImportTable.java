package org.gpuacct.server.store;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.gpuacct.protocol.format.ImportBatch;
import org.jdbi.v3.core.Handle;

/**
 * What was imported. Its nodes are in realms of their own, so that its samples never mix with an
 * agent's.
 */
public final class ImportTable {
  /** No cluster's name has a line break. */
  private static final String REALM = "imported\n";

  private static final String ATTEMPTS =
      "(SELECT id FROM attempts WHERE is_imported AND cluster = ?)";

  private final Handle handle;

  ImportTable(Handle handle) {
    this.handle = handle;
  }

  public static String realm(String cluster) {
    return REALM + cluster;
  }

  public Optional<PastJob> get(long attemptId) {
    return handle
        .select("SELECT record FROM past_jobs WHERE attempt_id = ?", attemptId)
        .mapTo(byte[].class)
        .findOne()
        .map(ImportBatch::decodeJob);
  }

  /** Makes an attempt one that is imported, final and never to be mailed about. */
  public void put(long attemptId, PastJob job) {
    JobFacts facts = job.facts();
    handle.execute(
        "UPDATE attempts SET is_imported = TRUE, is_final = TRUE, is_reported = TRUE, name = ?, state = ?, scheduler_state = ?, scheduler_start_ms = start_ms, end_ms = ?, scheduler_end_ms = ?, returned_gpu_ms = ?, suspended_ms = ?, exit_code = ? WHERE id = ?",
        facts.name(),
        facts.state(),
        facts.state(),
        facts.endMs(),
        facts.endMs(),
        facts.returnedGpuMs(),
        facts.suspension() == null ? null : Long.valueOf(facts.suspendedMs()),
        facts.exitCode(),
        attemptId);
    if (facts.queued() != null) {
      new WaitTable(handle).set(Map.of(attemptId, facts.queued()));
    }
    handle.execute(
        "INSERT INTO past_jobs VALUES (?, ?, FALSE)", attemptId, ImportBatch.encode(job));

    for (PastJob.Place place : job.places()) {
      handle.execute(
          "INSERT INTO past_places VALUES (?, ?, ?, ?, ?, ?)",
          attemptId,
          facts.attempt().key().cluster(),
          place.node(),
          place.gpuCount(),
          facts.startMs(),
          facts.endMs());
    }
  }

  /** Leaves an attempt with no allocations and no end, for its agents' word to fill in. */
  public void remove(long attemptId) {
    handle.execute("DELETE FROM past_jobs WHERE attempt_id = ?", attemptId);
    new AllocationTable(handle).removeOf(attemptId);
    handle.execute(
        "UPDATE attempts SET is_imported = FALSE, is_final = FALSE WHERE id = ?", attemptId);
  }

  /** Marks the jobs that were on a node in a period. */
  public void setWaiting(String cluster, String node, long fromMs, long toMs) {
    handle.execute(
        "UPDATE past_jobs SET is_waiting = TRUE WHERE NOT is_waiting AND attempt_id IN (SELECT attempt_id FROM past_places WHERE cluster = ? AND node = ? AND end_ms > ? AND start_ms < ?)",
        cluster,
        node,
        fromMs,
        toMs);
  }

  public void setJoined(long attemptId) {
    handle.execute("UPDATE past_jobs SET is_waiting = FALSE WHERE attempt_id = ?", attemptId);
  }

  public Optional<Long> nextWaiting() {
    return handle
        .select("SELECT attempt_id FROM past_jobs WHERE is_waiting LIMIT 1")
        .mapTo(Long.class)
        .findOne();
  }

  public long waitingCount() {
    return handle.select("SELECT count(*) FROM past_jobs WHERE is_waiting").mapTo(Long.class).one();
  }

  /** Whether another imported job had GPUs on a node in a period. */
  public boolean hasOther(long attemptId, String cluster, String node, long fromMs, long toMs) {
    return handle
        .select(
            "SELECT 1 FROM past_places WHERE cluster = ? AND node = ? AND end_ms > ? AND start_ms < ? AND attempt_id != ? LIMIT 1",
            cluster,
            node,
            fromMs,
            toMs,
            attemptId)
        .mapTo(Long.class)
        .findOne()
        .isPresent();
  }

  /** The most GPUs that an imported job has held on a node. */
  public int mostHeld(String cluster, String node) {
    return handle
        .select(
            "SELECT coalesce(max(gpu_count), 0) FROM past_places WHERE cluster = ? AND node = ?",
            cluster,
            node)
        .mapTo(Integer.class)
        .one();
  }

  /** Whether a cluster's imported jobs name nodes, and none names this one. */
  public boolean isStray(String cluster, String node) {
    return handle
        .select(
            "SELECT EXISTS (SELECT 1 FROM past_places WHERE cluster = ?) AND NOT EXISTS (SELECT 1 FROM past_places WHERE cluster = ? AND node = ?)",
            cluster,
            cluster,
            node)
        .mapTo(Boolean.class)
        .one();
  }

  /** How many cards a node's agent has told of; 0 if it has none. */
  public int cardsSeenByAgent(String cluster, String node) {
    return handle
        .select(
            "SELECT count(*) FROM (SELECT DISTINCT vendor, gpu_index FROM gpus WHERE node_id IN (SELECT id FROM nodes WHERE cluster = ? AND lower(name) = ?)) AS cards",
            cluster,
            node)
        .mapTo(Integer.class)
        .one();
  }

  public void rename(long gpuId, Gpu gpu) {
    new RollupTable(handle).dropOfGpu(gpuId);
    handle.execute(
        "UPDATE gpus SET uuid = ?, model = ? WHERE id = ?", gpu.uuid(), gpu.model(), gpuId);
  }

  /** Removes a node's imported samples. Its jobs then wait to be joined again. */
  public void forgetSamples(String cluster, String node, long nodeId) {
    setWaiting(cluster, node, 0, Long.MAX_VALUE);
    for (GpuTable.Card card : new GpuTable(handle).of(nodeId)) {
      new RollupTable(handle).dropOfGpu(card.id());
      new MovedTable(handle).drop(card.id(), Long.MAX_VALUE);
    }
    for (String table : List.of("allocations", "fresh_chunks", "sealed_chunks", "coarse_chunks")) {
      handle.execute(
          "DELETE FROM " + table + " WHERE gpu_id IN (SELECT id FROM gpus WHERE node_id = ?)",
          nodeId);
    }
    handle.execute("DELETE FROM gpus WHERE node_id = ?", nodeId);
    handle.execute("DELETE FROM nodes WHERE id = ?", nodeId);
  }

  /** Removes all that was imported into a cluster, and returns the number of its jobs. */
  public int forget(String cluster) {
    new CapacityTable(handle).forgetPast(cluster);
    handle.execute("DELETE FROM rollups WHERE is_imported AND cluster = ?", cluster);
    handle.execute("DELETE FROM past_jobs WHERE attempt_id IN " + ATTEMPTS, cluster);
    handle.execute("DELETE FROM allocations WHERE attempt_id IN " + ATTEMPTS, cluster);
    handle
        .select("SELECT * FROM nodes WHERE realm = ?", realm(cluster))
        .mapTo(NodeTable.Node.class)
        .list()
        .forEach(node -> forgetSamples(cluster, node.name(), node.id()));
    int jobs = handle.execute("DELETE FROM attempts WHERE is_imported AND cluster = ?", cluster);
    handle.execute(
        "DELETE FROM clusters WHERE name = ? AND steward_heard_ms IS NULL AND nodes_heard_ms IS NULL AND NOT EXISTS (SELECT 1 FROM attempts WHERE cluster = clusters.name) AND NOT EXISTS (SELECT 1 FROM nodes WHERE cluster = clusters.name)",
        cluster);
    handle.execute("DELETE FROM accounts WHERE cluster NOT IN (SELECT name FROM clusters)");
    return jobs;
  }
}
