package org.gpuacct.server.store;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Units;
import org.jdbi.v3.core.Handle;

/** Each attempt's steps and marks. */
public final class PhaseTable {
  /** A phase, and the attempt that it belongs to. */
  public record Told(long attemptId, Phase phase) {
    private Key key() {
      return new Key(phase.id(), phase.startMs());
    }
  }

  private record Key(String step, long startMs) {}

  private static final BulkStatement<Long> KEYS =
      Columns.ofIds().query("SELECT step, start_ms FROM phases WHERE attempt_id = v.id");
  private static final BulkStatement<Told> PUT =
      new Columns<Told>()
          .number("attempt_id", Told::attemptId)
          .text("step", one -> one.phase().id())
          .number("start_ms", one -> one.phase().startMs())
          .number("end_ms", one -> one.phase().endMs())
          .text("name", one -> Units.printable(one.phase().name()))
          .text("nodes", one -> String.join(",", one.phase().nodes()))
          .insertInto(
              "phases",
              "ON CONFLICT (attempt_id, step, start_ms) DO UPDATE SET end_ms = coalesce(excluded.end_ms, phases.end_ms), name = excluded.name");

  private final Handle handle;

  PhaseTable(Handle handle) {
    this.handle = handle;
  }

  /** In order of their start. */
  public List<Phase> of(AttemptRow attempt) {
    return Statements.list(
        handle,
        row -> {
          RowReader next = new RowReader(row);
          return new Phase(
              attempt.key(),
              next.text(),
              next.text(),
              next.number(),
              next.optionalNumber(),
              Stream.of(next.text().split(",", -1)).filter(node -> !node.isEmpty()).toList());
        },
        "SELECT step, name, start_ms, end_ms, nodes FROM phases WHERE attempt_id = ? ORDER BY start_ms, length(step), step",
        attempt.id());
  }

  /** One past the limit is dropped, unless it brings the end of a step that is known. */
  public void put(List<Told> told) {
    List<Long> ids = told.stream().map(Told::attemptId).distinct().toList();
    Map<Map.Entry<Long, Boolean>, Set<Key>> byKind = new HashMap<>();
    KEYS.forEach(
        handle,
        ids,
        (item, row) ->
            byKind
                .computeIfAbsent(
                    Map.entry(ids.get(item), row.getString(1).isEmpty()), _ -> new HashSet<>())
                .add(new Key(row.getString(1), row.getLong(2))));
    Map<Map.Entry<Long, Key>, Told> kept = new LinkedHashMap<>();
    for (Told one : told) {
      Set<Key> alike =
          byKind.computeIfAbsent(
              Map.entry(one.attemptId(), one.phase().isMark()), _ -> new HashSet<>());
      if (alike.size() < Phase.MAX_PER_ATTEMPT || alike.contains(one.key())) {
        alike.add(one.key());
        kept.merge(
            Map.entry(one.attemptId(), one.key()),
            one,
            (earlier, later) ->
                later.phase().endMs() == null && earlier.phase().endMs() != null ? earlier : later);
      }
    }
    PUT.run(handle, List.copyOf(kept.values()));
  }
}
