package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.jdbi.v3.core.Handle;

/** What each attempt took of each of its nodes' CPUs and memory. */
public final class HostTable {
  /** A row of {@code host_usages}. */
  public record Row(String node, long untilMs, HostUsage usage) {}

  private static final String SELECT =
      "SELECT node, until_ms, measured_ms, cpu_ms, cores, memory_peak_bytes, is_memory_summed, attempt_id FROM host_usages WHERE attempt_id ";

  private final Handle handle;

  HostTable(Handle handle) {
    this.handle = handle;
  }

  public List<Row> of(long attemptId) {
    return Statements.list(handle, HostTable::row, SELECT + "= ? ORDER BY node", attemptId);
  }

  public Map<Long, List<Row>> ofAll(List<Long> attemptIds) {
    return handle
        .select(SELECT + "IN (" + Where.numbers(attemptIds) + ") ORDER BY node")
        .map((row, _) -> Map.entry(row.getLong("attempt_id"), row(row)))
        .collect(
            Collectors.groupingBy(
                Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
  }

  /** A new agent's first sample reaches back to the job's start, and would count that twice. */
  public void add(long attemptId, HostSample sample) {
    Row before =
        Statements.first(
                handle, HostTable::row, SELECT + "= ? AND node = ?", attemptId, sample.node())
            .orElse(new Row(sample.node(), 0, HostUsage.NONE));
    if (sample.startMs() >= before.untilMs()) {
      HostUsage sum = before.usage().plus(sample.usage());
      Statements.execute(
          handle,
          "INSERT INTO host_usages VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (attempt_id, node) DO UPDATE SET until_ms = excluded.until_ms, measured_ms = excluded.measured_ms, cpu_ms = excluded.cpu_ms, cores = excluded.cores, memory_peak_bytes = excluded.memory_peak_bytes, is_memory_summed = excluded.is_memory_summed",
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

  private static Row row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Row(
        next.text(),
        next.number(),
        new HostUsage(next.number(), next.number(), next.count(), next.number(), next.flag()));
  }
}
