package org.gpuacct.server.store;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Gatherers;
import org.gpuacct.protocol.format.ChunkStore;
import org.jdbi.v3.core.Handle;

/** The keys of the sealed chunks that are in a {@link ChunkStore}. */
public final class MovedTable {
  /** So many chunks go to the store, or come from it, at once. */
  public static final int BATCH = 128;

  /** A row of {@code sealed_chunks}. For one of {@code moved_chunks}, the data is the key. */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  public record Row(long gpuId, long startMs, long endMs, byte[] data) {}

  private static final BulkStatement<Row> TAKE_SEALED =
      new Columns<Row>()
          .number("gpu_id", Row::gpuId)
          .number("end_ms", Row::endMs)
          .bytes("data", Row::data)
          .change(
              "DELETE FROM sealed_chunks USING v WHERE sealed_chunks.gpu_id = v.gpu_id AND sealed_chunks.end_ms = v.end_ms AND sealed_chunks.data = v.data RETURNING sealed_chunks.data, sealed_chunks.gpu_id");
  private static final BulkStatement<Row> ADD =
      new Columns<Row>()
          .number("gpu_id", Row::gpuId)
          .number("start_ms", Row::startMs)
          .number("end_ms", Row::endMs)
          .bytes("chunk_key", Row::data)
          .insertInto("moved_chunks", "");
  private static final Columns<UUID> KEY =
      new Columns<UUID>().bytes("chunk_key", MovedTable::bytes);
  private static final BulkStatement<UUID> DROP = KEY.insertInto("dropped_chunks", "");
  private static final BulkStatement<UUID> FORGET =
      KEY.change("DELETE FROM dropped_chunks USING v WHERE dropped_chunks.chunk_key = v.chunk_key");

  private final Handle handle;

  MovedTable(Handle handle) {
    this.handle = handle;
  }

  public List<Row> unmoved() {
    return Statements.list(handle, MovedTable::row, "SELECT * FROM sealed_chunks LIMIT " + BATCH);
  }

  /** Has the store lose keys in the end, unless {@link #replace} gives them a place first. */
  public void reserve(List<UUID> keys) {
    DROP.run(handle, keys);
  }

  /**
   * Puts reserved keys in their chunks' places, but for the chunks that have been deleted
   * meanwhile.
   */
  public void replace(List<Row> chunks, List<UUID> keys) {
    Set<Map.Entry<Long, ByteBuffer>> taken =
        new HashSet<>(
            TAKE_SEALED.list(
                handle,
                chunks,
                row -> Map.entry(row.getLong(2), ByteBuffer.wrap(row.getBytes(1)))));
    List<Row> moved = new ArrayList<>();
    for (int i = 0; i < chunks.size(); i++) {
      Row chunk = chunks.get(i);
      if (taken.remove(Map.entry(chunk.gpuId(), ByteBuffer.wrap(chunk.data())))) {
        moved.add(new Row(chunk.gpuId(), chunk.startMs(), chunk.endMs(), bytes(keys.get(i))));
      }
    }
    ADD.run(handle, moved);
    forget(moved.stream().map(row -> key(row.data())).toList());
  }

  void add(Row chunk, UUID key) {
    handle.execute(
        "INSERT INTO moved_chunks VALUES (?, ?, ?, ?)",
        chunk.gpuId(),
        chunk.startMs(),
        chunk.endMs(),
        bytes(key));
  }

  /** Hands over every one with its bytes. */
  void forEach(ChunkStore store, Consumer<Row> reader) {
    handle
        .select("SELECT * FROM moved_chunks")
        .map((row, _) -> row(row))
        .useStream(
            all ->
                all.gather(Gatherers.windowFixed(BATCH))
                    .forEach(
                        rows -> {
                          Iterator<byte[]> chunks =
                              store
                                  .get(rows.stream().map(row -> key(row.data())).toList())
                                  .iterator();
                          rows.forEach(
                              row ->
                                  reader.accept(
                                      new Row(
                                          row.gpuId(), row.startMs(), row.endMs(), chunks.next())));
                        }));
  }

  /** Drops those of a GPU that end by a time, and returns their number. */
  int drop(long gpuId, long endMs) {
    String which = " FROM moved_chunks WHERE gpu_id = ? AND end_ms <= ?";
    handle.execute("INSERT INTO dropped_chunks (chunk_key) SELECT chunk_key" + which, gpuId, endMs);
    return handle.execute("DELETE" + which, gpuId, endMs);
  }

  /** Says when the store may lose those that were dropped since the last call. */
  public void setDue(long dueMs) {
    handle.execute("UPDATE dropped_chunks SET due_ms = ? WHERE due_ms IS NULL", dueMs);
  }

  public List<UUID> due(long nowMs) {
    return Statements.list(
        handle,
        row -> key(row.getBytes(1)),
        "SELECT chunk_key FROM dropped_chunks WHERE due_ms <= ? LIMIT " + BATCH,
        nowMs);
  }

  public void forget(List<UUID> keys) {
    FORGET.run(handle, keys);
  }

  static UUID key(byte[] bytes) {
    ByteBuffer halves = ByteBuffer.wrap(bytes);
    return new UUID(halves.getLong(), halves.getLong());
  }

  private static byte[] bytes(UUID key) {
    return ByteBuffer.allocate(16)
        .putLong(key.getMostSignificantBits())
        .putLong(key.getLeastSignificantBits())
        .array();
  }

  private static Row row(ResultSet row) throws SQLException {
    return new Row(row.getLong(1), row.getLong(2), row.getLong(3), row.getBytes(4));
  }
}
