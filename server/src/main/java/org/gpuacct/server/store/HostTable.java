package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.core.HostSample;
import org.gpuacct.core.HostUsage;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.mapper.Nested;

/** What each attempt took of each of its nodes' CPUs and memory. */
public final class HostTable {
  /** A row of {@code host_usages}. */
  public record Row(String node, long untilMs, @Nested HostUsage usage) {}

  private final Handle handle;

  HostTable(Handle handle) {
    this.handle = handle;
  }

  public List<Row> of(long attemptId) {
    return handle
        .select("SELECT * FROM host_usages WHERE attempt_id = ? ORDER BY node", attemptId)
        .mapTo(Row.class)
        .list();
  }

  /** A new agent's first sample reaches back to the job's start, and would count that twice. */
  public void add(long attemptId, HostSample sample) {
    Row before =
        handle
            .select(
                "SELECT * FROM host_usages WHERE attempt_id = ? AND node = ?",
                attemptId,
                sample.node())
            .mapTo(Row.class)
            .findOne()
            .orElse(new Row(sample.node(), 0, HostUsage.NONE));
    if (sample.startMs() >= before.untilMs()) {
      HostUsage sum = before.usage().plus(sample.usage());
      handle.execute(
          "DELETE FROM host_usages WHERE attempt_id = ? AND node = ?", attemptId, sample.node());
      handle.execute(
          "INSERT INTO host_usages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
          attemptId,
          sample.node(),
          sample.endMs(),
          sum.measuredMs(),
          sum.cpuMs(),
          sum.cores(),
          sum.memoryPeakBytes(),
          sum.isMemorySummed());
    }
  }
}
