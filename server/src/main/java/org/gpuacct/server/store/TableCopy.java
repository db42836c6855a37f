package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.FormatException;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.PreparedBatch;

/**
 * One table in a backup: a frame for each row, an empty one, and one with the rows' count and
 * checksum. The chunks in a store count as rows of {@code sealed_chunks}, so a backup is the same
 * wherever they are.
 */
record TableCopy(Handle handle, ChunkStore store, String table) {
  private static final String SEALED = "sealed_chunks";
  private static final Set<String> KEYS = Set.of("moved_chunks", "dropped_chunks");
  private static final int MAX_FRAME_BYTES = 64 << 20;
  private static final int ROWS_PER_BATCH = 500;

  private enum Kind {
    WHOLE,
    REAL,
    FLAG,
    TEXT,
    BYTES
  }

  private record Column(String name, Kind kind) {}

  /** The same whatever the order of the rows. */
  private record Digest(long rows, long checksum) {
    Digest plus(byte[] row) {
      CRC32 crc = new CRC32();
      crc.update(row);
      return new Digest(rows + 1, checksum + crc.getValue());
    }
  }

  boolean isEmpty() {
    return handle
        .select("SELECT 1 FROM " + table + " LIMIT 1")
        .mapTo(Long.class)
        .findOne()
        .isEmpty();
  }

  /** Returns the number of rows. */
  long write(DataOutputStream out) throws IOException {
    Digest digest = scan(out);
    writeFrame(out, new Encoder());
    writeFrame(out, new Encoder().number(digest.rows()).number(digest.checksum()));
    return digest.rows();
  }

  long read(DataInputStream in, Engine engine) throws IOException {
    List<Column> columns = columns();
    for (boolean isAll = false; !isAll; ) {
      List<Decoder> rows = new ArrayList<>();
      while (!isAll && rows.size() < ROWS_PER_BATCH) {
        Decoder row = readFrame(in);
        isAll = !row.hasMore();
        if (!isAll) {
          rows.add(row);
        }
      }
      if (table.equals(SEALED) && !store.equals(ChunkStore.NONE)) {
        move(rows);
      } else {
        insert(rows, columns);
      }
    }
    Decoder end = readFrame(in);
    Digest written = new Digest(end.number(), end.number());
    if (!scan(new DataOutputStream(OutputStream.nullOutputStream())).equals(written)) {
      throw new FormatException("its table " + table + " does not read back as it was written");
    }
    if (columns.getFirst().name().equals("id")) {
      engine.skipUsedIds(handle, table);
    }
    return written.rows();
  }

  private void insert(List<Decoder> rows, List<Column> columns) {
    try (PreparedBatch batch =
        handle.prepareBatch(
            "INSERT INTO " + table + " VALUES (" + "?, ".repeat(columns.size() - 1) + "?)")) {
      for (Decoder row : rows) {
        for (int i = 0; i < columns.size(); i++) {
          bind(batch, i, columns.get(i).kind(), row);
        }
        batch.add();
      }
      batch.execute();
    }
  }

  /** They go straight into the store, since the database may have no room for them. */
  private void move(List<Decoder> rows) {
    List<MovedTable.Row> chunks = rows.stream().map(TableCopy::decodeChunk).toList();
    List<UUID> keys = ChunkStore.newKeys(chunks.size());
    store.put(keys, chunks.stream().map(MovedTable.Row::data).toList());
    for (int i = 0; i < keys.size(); i++) {
      new MovedTable(handle).add(chunks.get(i), keys.get(i));
    }
  }

  private static MovedTable.Row decodeChunk(Decoder row) {
    return new MovedTable.Row(
        set(row).number(), set(row).number(), set(row).number(), set(row).bytes());
  }

  private static Decoder set(Decoder row) {
    if (!row.flag()) {
      throw new FormatException("a chunk lacks a value");
    }
    return row;
  }

  private static byte[] encode(MovedTable.Row chunk) {
    return new Encoder()
        .optionalNumber(chunk.gpuId())
        .optionalNumber(chunk.startMs())
        .optionalNumber(chunk.endMs())
        .flag(true)
        .bytes(chunk.data())
        .toBytes();
  }

  static void writeFrame(DataOutputStream out, Encoder frame) throws IOException {
    writeFrame(out, frame.toBytes());
  }

  private static void writeFrame(DataOutputStream out, byte[] frame) throws IOException {
    out.writeInt(frame.length);
    out.write(frame);
  }

  static Decoder readFrame(DataInputStream in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > MAX_FRAME_BYTES) {
      throw new FormatException("a length in it cannot be right");
    }
    byte[] frame = new byte[length];
    in.readFully(frame);
    return new Decoder(frame);
  }

  private Digest scan(DataOutputStream out) throws IOException {
    List<Column> columns = columns();
    AtomicReference<Digest> digest = new AtomicReference<>(new Digest(0, 0));
    Consumer<byte[]> writer =
        row -> {
          digest.set(requireNonNull(digest.get()).plus(row));
          try {
            writeFrame(out, row);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    try {
      if (!KEYS.contains(table)) {
        handle
            .select("SELECT * FROM " + table)
            .map((row, _) -> encode(row, columns))
            .forEach(writer);
      }
      if (table.equals(SEALED)) {
        new MovedTable(handle).forEach(store, chunk -> writer.accept(encode(chunk)));
      }
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
    return requireNonNull(digest.get());
  }

  private List<Column> columns() {
    return handle
        .select("SELECT * FROM " + table + " LIMIT 0")
        .scanResultSet(
            (rows, context) -> {
              try (context) {
                ResultSetMetaData data = rows.get().getMetaData();
                List<Column> columns = new ArrayList<>();
                for (int i = 1; i <= data.getColumnCount(); i++) {
                  columns.add(new Column(data.getColumnName(i), kind(data.getColumnTypeName(i))));
                }
                return columns;
              }
            });
  }

  private static Kind kind(String type) {
    return switch (type.toLowerCase(Locale.ROOT)) {
      case "integer", "bigint", "int4", "int8", "bigserial" -> Kind.WHOLE;
      case "double precision", "float8" -> Kind.REAL;
      case "boolean", "bool" -> Kind.FLAG;
      case "text" -> Kind.TEXT;
      case "blob", "bytea" -> Kind.BYTES;
      default -> throw new IllegalStateException("a backup has no form for " + type);
    };
  }

  private static byte[] encode(ResultSet row, List<Column> columns) throws SQLException {
    Encoder out = new Encoder();
    for (int i = 1; i <= columns.size(); i++) {
      boolean isSet = row.getObject(i) != null;
      out.flag(isSet);
      if (isSet) {
        switch (columns.get(i - 1).kind()) {
          case WHOLE -> out.number(row.getLong(i));
          case REAL -> out.real(row.getDouble(i));
          case FLAG -> out.flag(row.getBoolean(i));
          case TEXT -> out.text(row.getString(i));
          case BYTES -> out.bytes(row.getBytes(i));
        }
      }
    }
    return out.toBytes();
  }

  /** A batch keeps to the types of its first row, so a null has one too. */
  private static void bind(PreparedBatch batch, int position, Kind kind, Decoder row) {
    boolean isSet = row.flag();
    switch (kind) {
      case WHOLE ->
          batch.bindByType(position, isSet ? Long.valueOf(row.number()) : null, Long.class);
      case REAL ->
          batch.bindByType(
              position,
              isSet ? Double.valueOf(Double.longBitsToDouble(row.number())) : null,
              Double.class);
      case FLAG ->
          batch.bindByType(position, isSet ? Boolean.valueOf(row.flag()) : null, Boolean.class);
      case TEXT -> batch.bindByType(position, isSet ? row.text() : null, String.class);
      case BYTES -> batch.bindByType(position, isSet ? row.bytes() : null, byte[].class);
    }
  }
}
