package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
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

  /** A sample, and the attempt that it belongs to. */
  public record Taken(long attemptId, HostSample sample) {}

  private record Key(long attemptId, String node) {}

  private static final BulkStatement<Key> FIND =
      new Columns<Key>()
          .number("id", Key::attemptId)
          .text("node", Key::node)
          .query(SELECT + "= v.id AND node = v.node");
  private static final BulkStatement<Map.Entry<Key, Row>> PUT =
      new Columns<Map.Entry<Key, Row>>()
          .number("attempt_id", one -> one.getKey().attemptId())
          .text("node", one -> one.getKey().node())
          .number("until_ms", one -> one.getValue().untilMs())
          .number("measured_ms", one -> one.getValue().usage().measuredMs())
          .number("cpu_ms", one -> one.getValue().usage().cpuMs())
          .number("cores", one -> one.getValue().usage().cores())
          .number("memory_peak_bytes", one -> one.getValue().usage().memoryPeakBytes())
          .flag("is_memory_summed", one -> one.getValue().usage().isMemorySummed())
          .insertInto(
              "host_usages",
              "ON CONFLICT (attempt_id, node) DO UPDATE SET until_ms = excluded.until_ms, measured_ms = excluded.measured_ms, cpu_ms = excluded.cpu_ms, cores = excluded.cores, memory_peak_bytes = excluded.memory_peak_bytes, is_memory_summed = excluded.is_memory_summed");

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
  public void add(List<Taken> samples) {
    List<Key> keys =
        samples.stream()
            .map(one -> new Key(one.attemptId(), one.sample().node()))
            .distinct()
            .toList();
    Map<Key, Row> rows = new LinkedHashMap<>();
    FIND.forEach(handle, keys, (item, row) -> rows.put(keys.get(item), row(row)));
    for (Taken one : samples) {
      HostSample sample = one.sample();
      Key key = new Key(one.attemptId(), sample.node());
      Row before = rows.getOrDefault(key, new Row(sample.node(), 0, HostUsage.NONE));
      if (sample.startMs() >= before.untilMs()) {
        rows.put(key, new Row(sample.node(), sample.endMs(), before.usage().plus(sample.usage())));
      }
    }
    PUT.run(handle, List.copyOf(rows.entrySet()));
  }

  private static Row row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Row(
        next.text(),
        next.number(),
        new HostUsage(next.number(), next.number(), next.count(), next.number(), next.flag()));
  }
}
