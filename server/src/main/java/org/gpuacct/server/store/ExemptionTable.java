package org.gpuacct.server.store;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.gpuacct.reports.Exemption;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** The exemptions that were granted by command. A snooze is one that is bound to an attempt. */
public final class ExemptionTable {
  private static final String IN_FORCE =
      "SELECT * FROM exemptions WHERE (until_ms IS NULL OR until_ms > ?) AND ";

  private final Handle handle;

  ExemptionTable(Handle handle) {
    this.handle = handle;
  }

  /** Returns its id. It takes the place of an attempt's earlier snooze. */
  public long put(Exemption exemption, @Nullable Long attemptId) {
    handle.execute("DELETE FROM exemptions WHERE attempt_id = ?", attemptId);
    return handle
        .select(
            "INSERT INTO exemptions (attempt_id, cluster, user_name, account, partition_name, job, memory_above_pct, reason, until_ms, granted_by) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            attemptId,
            exemption.cluster(),
            exemption.user(),
            exemption.account(),
            exemption.partition(),
            exemption.job(),
            exemption.memoryAbovePct(),
            exemption.reason(),
            exemption.until() == null ? null : Long.valueOf(exemption.until().toEpochMilli()),
            exemption.by())
        .mapTo(Long.class)
        .one();
  }

  public List<Exemption> granted(long nowMs) {
    return list(handle.select(IN_FORCE + "attempt_id IS NULL", nowMs));
  }

  public List<Exemption> snoozes(long nowMs) {
    return list(
        handle.select(
            IN_FORCE + "attempt_id IN (SELECT id FROM attempts WHERE end_ms IS NULL)", nowMs));
  }

  public Optional<Exemption> snooze(long attemptId, long nowMs) {
    return list(handle.select(IN_FORCE + "attempt_id = ?", nowMs, attemptId)).stream().findFirst();
  }

  public Optional<Exemption> remove(long id) {
    return list(handle.select("DELETE FROM exemptions WHERE id = ? RETURNING *", id)).stream()
        .findFirst();
  }

  private static List<Exemption> list(Query query) {
    return query
        .map(
            (row, _) ->
                new Exemption(
                    row.getLong("id"),
                    row.getString("cluster"),
                    row.getString("user_name"),
                    row.getString("account"),
                    row.getString("partition_name"),
                    row.getString("job"),
                    row.getObject("memory_above_pct") == null
                        ? null
                        : Double.valueOf(row.getDouble("memory_above_pct")),
                    row.getString("reason"),
                    row.getObject("until_ms") == null
                        ? null
                        : Instant.ofEpochMilli(row.getLong("until_ms")),
                    row.getString("granted_by")))
        .list();
  }
}
