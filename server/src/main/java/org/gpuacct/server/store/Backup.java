package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DatabaseMetaData;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import javax.sql.DataSource;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.FormatException;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;

/**
 * All of a store as a stream that any kind of store takes back. It is gzipped frames, each behind
 * its length: a heading, and then {@link TableCopy each table}.
 */
public final class Backup {
  private static final String MAGIC = "gpuacct backup";
  private static final int VERSION = 1;

  /**
   * What a store holds, by its own sums.
   *
   * @param key the server's own, which tokens pin; empty if it has none
   */
  public record Contents(
      long attempts, double measuredGpuSeconds, double busyGpuSeconds, long rows, String key) {}

  private Backup() {}

  /**
   * From one snapshot, and at whatever version the store is, so that a running server is not
   * disturbed.
   */
  public static Contents write(Engine engine, ChunkStore store, String key, OutputStream target)
      throws IOException {
    Failure none =
        new Failure(
            engine
                + " holds no data yet, or is closed to you; run this where the server runs, as its user and with its GPUACCT_HOME");
    if (engine instanceof Sqlite sqlite && !Files.exists(sqlite.file())) {
      throw none;
    }
    DataSource source = engine.connect();
    String version = new Schema(engine, source).version().orElseThrow(() -> none);
    try (Handle handle = Jdbi.open(source);
        DataOutputStream out =
            new DataOutputStream(new BufferedOutputStream(new QuickGzip(target), 1 << 16))) {
      return handle.inTransaction(
          _ -> {
            engine.beginRead(handle);
            List<String> tables = List.copyOf(tables(handle));
            TableCopy.writeFrame(
                out,
                new Encoder()
                    .text(MAGIC)
                    .number(VERSION)
                    .text(version)
                    .text(key)
                    .list(tables, Encoder::text));
            long rows = 0;
            for (String table : tables) {
              rows += new TableCopy(handle, store, table).write(out);
            }
            return contents(handle, rows, key);
          });
    } catch (JdbiException e) {
      throw failure(engine + " cannot be read", e);
    }
  }

  /** Whether a file is empty or begins as a backup does, and so may be replaced by one. */
  public static boolean isOne(Path file) {
    try (InputStream raw = Files.newInputStream(file);
        DataInputStream in = new DataInputStream(new GZIPInputStream(raw))) {
      return TableCopy.readFrame(in).text().equals(MAGIC);
    } catch (IOException | FormatException e) {
      return file.toFile().length() == 0;
    }
  }

  /** In one commit, which is made only if every table reads back as it was written. */
  public static Contents restore(Engine engine, ChunkStore store, InputStream origin)
      throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(new GZIPInputStream(origin, 1 << 16)))) {
      Decoder heading = TableCopy.readFrame(in);
      if (!heading.text().equals(MAGIC)) {
        throw new FormatException("it has another heading");
      }
      String version = heading.version("backup", VERSION).text();
      String key = heading.text();
      List<String> tables = heading.list(Decoder::text);
      DataSource source = engine.connect();
      Schema schema = new Schema(engine, source);
      if (!schema.knows(version)) {
        throw new Failure(
            "that backup is from a later version of gpuacct; restore it with that version or a newer one");
      }
      if (!schema.version().orElse(version).equals(version)) {
        throw inUse(engine);
      }
      schema.migrateTo(version);
      Contents contents =
          Jdbi.create(source)
              .inTransaction(
                  handle -> contents(handle, load(engine, handle, store, tables, in), key));
      schema.migrateTo(Schema.LATEST);
      return contents;
    } catch (JdbiException e) {
      throw failure("nothing was restored into " + engine, e);
    }
  }

  private static long load(
      Engine engine, Handle handle, ChunkStore store, List<String> tables, DataInputStream in)
      throws IOException {
    engine.beginWrite(handle, Set.of(Lock.EVERYTHING));
    if (!tables(handle).equals(Set.copyOf(tables))) {
      throw new FormatException("it has other tables than its version has");
    }
    if (!tables.stream().allMatch(table -> new TableCopy(handle, store, table).isEmpty())) {
      throw inUse(engine);
    }
    long rows = 0;
    for (String table : tables) {
      rows += new TableCopy(handle, store, table).read(in, engine);
    }
    // Reaching its end has gzip compare its checksum.
    if (in.read() >= 0) {
      throw new FormatException("it goes on after its last table");
    }
    return rows;
  }

  private static Contents contents(Handle handle, long rows, String key) {
    return handle
        .select(
            "SELECT (SELECT count(*) FROM attempts), sum(measured_ms * share) / 1e3, sum(used_us * share) / 1e6 FROM allocations")
        .map(
            (row, _) -> new Contents(row.getLong(1), row.getDouble(2), row.getDouble(3), rows, key))
        .one();
  }

  /** Each after those that it refers to. */
  private static SequencedSet<String> tables(Handle handle) {
    SequencedSet<String> ordered = new LinkedHashSet<>();
    handle
        .queryMetadata(
            (DatabaseMetaData data) ->
                data.getTables(null, data.getConnection().getSchema(), "%", new String[] {"TABLE"}))
        .map((row, _) -> row.getString("TABLE_NAME"))
        .list()
        .stream()
        .filter(table -> !table.startsWith("flyway_"))
        .sorted()
        .forEach(table -> addAfterParents(handle, table, ordered));
    return ordered;
  }

  private static void addAfterParents(Handle handle, String table, Set<String> ordered) {
    if (!ordered.contains(table)) {
      handle
          .queryMetadata(
              (DatabaseMetaData data) ->
                  data.getImportedKeys(null, data.getConnection().getSchema(), table))
          .map((row, _) -> row.getString("PKTABLE_NAME"))
          .list()
          .forEach(parent -> addAfterParents(handle, parent, ordered));
      ordered.add(table);
    }
  }

  private static Failure inUse(Engine engine) {
    return new Failure(
        engine
            + " is not empty, and was left as it is; move it away, or name a new one in server.database");
  }

  private static Failure failure(String start, JdbiException fault) {
    return new Failure(
        start
            + " ("
            + Failure.reason(requireNonNullElse(fault.getCause(), fault))
            + "); mend that, and try again",
        fault);
  }

  /** The samples are compressed already. */
  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, 1 << 16);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }
}
