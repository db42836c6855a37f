package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.exception.FlywayValidateException;
import org.gpuacct.core.Failure;
import org.jdbi.v3.core.Jdbi;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;

/** The SQLite file, migrated to this build's version. One transaction writes at a time. */
public final class Database implements AutoCloseable {
  private static final int CONNECTIONS = 8;
  private static final int BUSY_TIMEOUT_MS = 10_000;

  private final HikariDataSource pool;
  private final Jdbi jdbi;
  private final Object writeLock = new Object();

  /** However many reports are being read, a connection is left for the writer. */
  private final Semaphore readers = new Semaphore(CONNECTIONS - 1, true);

  private Database(HikariDataSource pool) {
    this.pool = pool;
    this.jdbi = Jdbi.create(pool);
    Stream.of(
            AttemptRow.class,
            AllocationRow.class,
            OutboxTable.Row.class,
            MessageTable.Delivery.class,
            HostTable.Row.class,
            LogTable.Entry.class,
            OrderTable.Row.class,
            NodeTable.Node.class,
            NodeTable.Card.class,
            TokenTable.Row.class,
            PassTable.Row.class)
        .forEach(row -> jdbi.registerRowMapper(row, new RecordMapper<>(row)));
  }

  public static Database open(Path folder) {
    Path file = folder.resolve("gpuacct.db");
    // The driver unpacks its native library, and /tmp may be mounted noexec.
    System.setProperty("org.sqlite.tmpdir", folder.toString());
    SQLiteConfig sqlite = new SQLiteConfig();
    sqlite.setJournalMode(SQLiteConfig.JournalMode.WAL);
    // A node forgets a batch once it is acknowledged, so a commit has to outlast a power cut.
    sqlite.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
    sqlite.setBusyTimeout(BUSY_TIMEOUT_MS);
    sqlite.enforceForeignKeys(true);
    SQLiteDataSource source = new SQLiteDataSource(sqlite);
    source.setUrl("jdbc:sqlite:" + file.toUri());
    try {
      Flyway.configure().dataSource(source).ignoreMigrationPatterns(new String[0]).load().migrate();
    } catch (FlywayValidateException e) {
      throw new Failure(
          file + " was written by another version of gpuacct; run that version or a newer one", e);
    } catch (FlywayException e) {
      throw new Failure(
          file
              + " cannot be opened ("
              + Failure.reason(requireNonNullElse(e.getCause(), e))
              + "); restore it, or move it away to start afresh",
          e);
    }
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(source);
    pool.setMaximumPoolSize(CONNECTIONS);
    return new Database(pool);
  }

  public long sizeBytes() {
    return jdbi.withHandle(
        handle ->
            handle
                .select("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
                .mapTo(Long.class)
                .one());
  }

  /** Reads from one snapshot. */
  public <T> T read(Function<Tables, T> work) {
    readers.acquireUninterruptibly();
    try {
      return jdbi.inTransaction(handle -> work.apply(Tables.on(handle)));
    } finally {
      readers.release();
    }
  }

  public void write(Consumer<Tables> work) {
    synchronized (writeLock) {
      jdbi.useTransaction(handle -> work.accept(Tables.on(handle)));
    }
  }

  /** Writes, and returns a result once that is committed. */
  public <T> T change(Function<Tables, T> work) {
    synchronized (writeLock) {
      return jdbi.inTransaction(handle -> work.apply(Tables.on(handle)));
    }
  }

  /** Gives the result of a change, and takes the change back. */
  public <T> T rehearse(Function<Tables, T> work) {
    synchronized (writeLock) {
      return jdbi.withHandle(
          handle -> {
            handle.begin();
            try {
              return work.apply(Tables.on(handle));
            } finally {
              handle.rollback();
            }
          });
    }
  }

  @Override
  public void close() {
    synchronized (writeLock) {
      pool.close();
    }
  }
}
