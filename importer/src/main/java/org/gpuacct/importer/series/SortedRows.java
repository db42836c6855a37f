package org.gpuacct.importer.series;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's rows, which go in in any order and come out in that of time. They wait in sorted runs,
 * each row as its differences from the one before, which takes some 8 bytes.
 */
public final class SortedRows {
  private static final int ROWS_PER_RUN = 4_096;
  private static final Comparator<Row> BY_TIME =
      Comparator.comparingLong(Row::atMs).thenComparingLong(row -> row.get(Row.LINE));

  private record Run(long firstMs, Supplier<byte[]> bytes) {}

  private final SpillBuffer spill;
  private final List<Run> runs = new ArrayList<>();
  private Packer open = new Packer();
  private long count;
  private long firstMs = Long.MAX_VALUE;
  private long shiftMs;

  public SortedRows(SpillBuffer spill) {
    this.spill = spill;
  }

  public void add(Row row) {
    count += row.weight();
    firstMs = Math.min(firstMs, row.atMs() - Math.max(0, row.get(Row.SPAN_MS)));
    open.add(row);
    if (open.count == ROWS_PER_RUN) {
      Packer full = open.sorted();
      runs.add(new Run(full.firstMs, spill.put(full.bytes.toBytes())));
      open = new Packer();
    }
  }

  public long count() {
    return count;
  }

  public long firstMs() {
    return firstMs + shiftMs;
  }

  /** Moves all its rows in time, once they have been added. */
  public void shift(long ms) {
    shiftMs += ms;
  }

  /** Gives null after the last row. Each row is good only until the next is asked for. */
  public Supplier<@Nullable Row> inOrder() {
    Packer last = open.sorted();
    Deque<Run> waiting =
        Stream.concat(runs.stream(), Stream.of(new Run(last.firstMs, last.bytes::toBytes)))
            .sorted(Comparator.comparingLong(Run::firstMs))
            .collect(Collectors.toCollection(ArrayDeque::new));
    return new Merger(waiting);
  }

  /** Opens a run only when its time has come, so a log that is in order has one open. */
  private final class Merger implements Supplier<@Nullable Row> {
    private final Deque<Run> waiting;
    private final PriorityQueue<Unpacker> begun =
        new PriorityQueue<>((a, b) -> BY_TIME.compare(a.row, b.row));
    private @Nullable Unpacker current;

    Merger(Deque<Run> waiting) {
      this.waiting = waiting;
    }

    @Override
    public @Nullable Row get() {
      offer(current);
      while (!waiting.isEmpty()
          && (begun.isEmpty()
              || waiting.getFirst().firstMs() + shiftMs <= begun.element().row.atMs())) {
        offer(new Unpacker(waiting.removeFirst().bytes().get(), shiftMs));
      }
      current = begun.poll();
      return current == null ? null : current.row;
    }

    private void offer(@Nullable Unpacker run) {
      if (run != null && run.advance()) {
        begun.add(run);
      }
    }
  }

  /** Writes which of a row's values have changed, and by how much. */
  private static final class Packer {
    final Encoder bytes = new Encoder();
    final Row previous = new Row();
    int count;
    long firstMs;
    boolean isSorted = true;

    void add(Row row) {
      firstMs = count == 0 ? row.atMs() : firstMs;
      isSorted &= count++ == 0 || row.atMs() >= previous.atMs();
      int changed = 0;
      for (int slot = 0; slot < Row.WIDTH; slot++) {
        changed |= row.values[slot] == previous.values[slot] ? 0 : 1 << slot;
      }
      bytes.number(changed);
      for (; changed != 0; changed &= changed - 1) {
        int slot = Integer.numberOfTrailingZeros(changed);
        bytes.number(row.values[slot] - previous.values[slot]);
        previous.values[slot] = row.values[slot];
      }
    }

    Packer sorted() {
      if (isSorted) {
        return this;
      }
      List<Row> rows = new ArrayList<>(count);
      for (Unpacker run = new Unpacker(bytes.toBytes(), 0); run.advance(); ) {
        rows.add(run.row.copy());
      }
      Packer sorted = new Packer();
      rows.stream().sorted(BY_TIME).forEach(sorted::add);
      return sorted;
    }
  }

  private static final class Unpacker {
    final Decoder bytes;
    final Row row = new Row();

    Unpacker(byte[] run, long shiftMs) {
      bytes = new Decoder(run);
      row.values[Row.AT_MS] += shiftMs;
    }

    boolean advance() {
      if (!bytes.hasMore()) {
        return false;
      }
      for (int changed = bytes.integer(); changed != 0; changed &= changed - 1) {
        row.values[Integer.numberOfTrailingZeros(changed)] += bytes.number();
      }
      return true;
    }
  }
}
