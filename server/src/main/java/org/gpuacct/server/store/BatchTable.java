package org.gpuacct.server.store;

import java.util.Optional;
import org.gpuacct.protocol.format.RestoreNotice;
import org.jdbi.v3.core.Handle;

/** Which batches of each spool have been taken in. */
public final class BatchTable {
  private final Handle handle;

  BatchTable(Handle handle) {
    this.handle = handle;
  }

  /** Notes a batch's key, and returns whether it is new. Keys may come in any order. */
  public boolean take(String spoolId, long sequence) {
    if (!Statements.list(
            handle,
            row -> row.getLong(1),
            "SELECT 1 FROM batch_runs WHERE spool_id = ? AND ? BETWEEN first_sequence AND last_sequence",
            spoolId,
            sequence)
        .isEmpty()) {
      return false;
    }
    if (Statements.execute(
            handle,
            "UPDATE batch_runs SET last_sequence = ? WHERE spool_id = ? AND last_sequence = ?",
            sequence,
            spoolId,
            sequence - 1)
        == 0) {
      Statements.execute(
          handle, "INSERT INTO batch_runs VALUES (?, ?, ?)", spoolId, sequence, sequence);
    }
    return true;
  }

  /** Notes that batches which were acknowledged may be missing. */
  public RestoreNotice addRestore(long nowMs) {
    handle.execute("INSERT INTO restores SELECT ?, coalesce(max(heard_ms), 0) FROM nodes", nowMs);
    return latestRestore().orElseThrow();
  }

  public Optional<RestoreNotice> latestRestore() {
    return Statements.first(
        handle,
        row -> new RestoreNotice(row.getLong(1), row.getLong(2)),
        "SELECT at_ms, through_ms FROM restores ORDER BY at_ms DESC LIMIT 1");
  }
}
