package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import org.gpuacct.model.TimeRange;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** When GPUs only spun, and how much of that each allocation had. */
public final class StallTable {
  /**
   * An allocation, with the spells in which it had its GPU, and the stalled time that is stored for
   * it.
   */
  public record Holder(
      long allocationId, @Nullable Long gpuId, List<TimeRange> held, long stalledMs) {}

  private static final BulkStatement<GpuSpan> TAKE =
      GpuSpan.COLUMNS.change(
          "DELETE FROM stalls USING v WHERE stalls.gpu_id = v.gpu_id AND stalls.end_ms >= v.start_ms AND stalls.start_ms <= v.end_ms RETURNING stalls.gpu_id, stalls.start_ms, stalls.end_ms");
  private static final BulkStatement<GpuSpan> INSERT = GpuSpan.COLUMNS.insertInto("stalls", "");
  private static final BulkStatement<GpuSpan> INSIDE =
      GpuSpan.COLUMNS.query(
          "SELECT start_ms, end_ms FROM stalls WHERE gpu_id = v.gpu_id AND end_ms > v.start_ms AND start_ms < v.end_ms");
  private static final BulkStatement<Map.Entry<Long, Long>> SET =
      new Columns<Map.Entry<Long, Long>>()
          .number("stalled_ms", Map.Entry::getValue)
          .update("allocations", Map.Entry::getKey);

  private final Handle handle;

  StallTable(Handle handle) {
    this.handle = handle;
  }

  /** Joins each with those that it touches. */
  public void add(List<GpuSpan> stalls) {
    List<GpuSpan> all = new ArrayList<>(stalls);
    all.addAll(
        TAKE.list(
            handle, stalls, row -> new GpuSpan(row.getLong(1), row.getLong(2), row.getLong(3))));
    all.sort(Comparator.comparingLong(GpuSpan::gpuId).thenComparingLong(GpuSpan::startMs));
    List<GpuSpan> joined = new ArrayList<>();
    for (GpuSpan next : all) {
      if (!joined.isEmpty()
          && joined.getLast().gpuId() == next.gpuId()
          && joined.getLast().endMs() >= next.startMs()) {
        GpuSpan last = joined.removeLast();
        joined.add(new GpuSpan(last.gpuId(), last.startMs(), Math.max(last.endMs(), next.endMs())));
      } else {
        joined.add(next);
      }
    }
    INSERT.run(handle, joined);
  }

  /** After their GPUs' stalls, or the spells in which they had those GPUs, have changed. */
  public void recount(List<Holder> holders) {
    PrimitiveIterator.OfLong spellsMs =
        Arrays.stream(
                msInside(
                    holders.stream()
                        .flatMap(one -> spans(one.gpuId(), one.held()).stream())
                        .toList()))
            .iterator();
    Map<Long, Long> changed = new LinkedHashMap<>();
    for (Holder holder : holders) {
      long ms = 0;
      for (GpuSpan _ : spans(holder.gpuId(), holder.held())) {
        ms += spellsMs.nextLong();
      }
      if (ms != holder.stalledMs()) {
        changed.put(holder.allocationId(), ms);
      }
    }
    SET.run(handle, List.copyOf(changed.entrySet()));
  }

  public long msInside(@Nullable Long gpuId, List<TimeRange> spells) {
    return Arrays.stream(msInside(spans(gpuId, spells))).sum();
  }

  private long[] msInside(List<GpuSpan> spans) {
    long[] ms = new long[spans.size()];
    INSIDE.forEach(
        handle,
        spans,
        (item, row) ->
            ms[item] +=
                Math.max(
                    0,
                    Math.min(spans.get(item).endMs(), row.getLong(2))
                        - Math.max(spans.get(item).startMs(), row.getLong(1))));
    return ms;
  }

  private static List<GpuSpan> spans(@Nullable Long gpuId, List<TimeRange> spells) {
    return gpuId == null
        ? List.of()
        : spells.stream().map(spell -> new GpuSpan(gpuId, spell.startMs(), spell.endMs())).toList();
  }
}
