package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.ChunkStore;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.argument.AbstractArgumentFactory;
import org.jdbi.v3.core.argument.Argument;
import org.jdbi.v3.core.config.ConfigRegistry;
import org.jspecify.annotations.Nullable;

/** The store, migrated to this build's version. One transaction writes at a time. */
public final class Database implements AutoCloseable {
  private static final int READERS = 7;
  private static final long CONNECTION_WAIT_MS = 5_000;
  private static final long LEAST_FREE_BYTES = 256 << 10;

  /** Agents try again within this time. */
  private static final long DISK_FAULT_MS = 70_000;

  private static final long MOST_SHARED_MS = 100;

  /** Work that waits for a commit. Its fields belong to whoever has the lock on writing. */
  private static final class Waiting {
    final Consumer<Tables> work;
    boolean isCommitted;

    Waiting(Consumer<Tables> work) {
      this.work = work;
    }
  }

  private final Engine engine;
  private final ChunkStore store;
  private final List<HikariDataSource> pools = new ArrayList<>();
  private final Jdbi reading;

  /**
   * It has one connection to itself, since SQLite empties a connection's cache when another has
   * written.
   */
  private final Jdbi writing;

  private final Semaphore writer = new Semaphore(1, true);
  private final Queue<Waiting> waiting = new ConcurrentLinkedQueue<>();

  private final Semaphore readers = new Semaphore(READERS, true);
  private volatile @Nullable Long diskFaultMs;

  private Database(Engine engine, DataSource source, ChunkStore store) {
    this.store = store;
    this.engine = engine;
    reading = pooled(source, READERS);
    writing = pooled(source, 1);
  }

  private Jdbi pooled(DataSource source, int connections) {
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(source);
    pool.setMaximumPoolSize(connections);
    pool.setConnectionTimeout(CONNECTION_WAIT_MS);
    pools.add(pool);
    Jdbi jdbi =
        Jdbi.create(pool)
            .setStatementBuilderFactory(Statements.factory())
            .registerArgument(new StorableText());
    engine.configure(jdbi);
    jdbi.registerRowMapper(AttemptRow.class, (row, _) -> AttemptTable.row(row));
    jdbi.registerRowMapper(AllocationRow.class, (row, _) -> AllocationTable.row(row));
    Stream.of(
            OutboxTable.Row.class,
            MessageTable.Delivery.class,
            LogTable.Entry.class,
            OrderTable.Row.class,
            NodeTable.Node.class,
            NodeTable.Card.class,
            CredentialTable.Row.class)
        .forEach(row -> jdbi.registerRowMapper(row, new RecordMapper<>(row)));
    return jdbi;
  }

  public static Database open(Engine engine) {
    return open(engine, ChunkStore.NONE);
  }

  /** The caller closes the store. */
  public static Database open(Engine engine, ChunkStore store) {
    DataSource source = engine.connect();
    new Schema(engine, source).migrateTo(Schema.LATEST);
    return new Database(engine, source, store);
  }

  /** Whether this is the one server that does what must be done once. */
  public boolean leads() {
    return engine.leads();
  }

  /** Whether other servers may be using it too. */
  public boolean isShared() {
    return engine instanceof Postgres;
  }

  public long sizeBytes() {
    return reading(engine::sizeBytes);
  }

  public Engine engine() {
    return engine;
  }

  /** Whether its disk has no room, or has turned a write down of late. */
  public boolean isFull() {
    Engine.DiskSpace room = engine.room();
    Long faultMs = diskFaultMs;
    return (room != null && room.totalBytes() > 0 && room.freeBytes() < LEAST_FREE_BYTES)
        || (faultMs != null && Clocks.SYSTEM.monotonicMs() - faultMs < DISK_FAULT_MS);
  }

  /** What {@link #isFull} means, and the fix. */
  public String fullDisk() {
    return engine.disk()
        + " is full or cannot be written, so nothing is stored; make room there, and the agents send what they have kept";
  }

  /** For a disk that is running out. */
  public void makeRoom() {
    inTurn(this::tryToMakeRoom);
  }

  private boolean tryToMakeRoom() {
    try {
      writing.useHandle(engine::makeRoom);
      return true;
    } catch (JdbiException _) {
      return false;
    }
  }

  /** Reads from one snapshot. */
  public <T> T read(Function<Tables, T> work) {
    return reading(handle -> work.apply(Tables.on(handle, store)));
  }

  public void write(Consumer<Tables> work) {
    change(withResult(work));
  }

  /** Writes, and returns a result once that is committed. */
  public <T> T change(Function<Tables, T> work) {
    return inTurn(() -> commit(work));
  }

  /**
   * Writes in one commit with whatever else waits, since a commit takes far longer than a node's
   * samples do. Where one of them fails, each is done again alone.
   */
  public void writeWithOthers(Consumer<Tables> work) {
    Waiting own = new Waiting(work);
    waiting.add(own);
    inTurn(
        () -> {
          if (waiting.remove(own)) {
            commitWithOthers(own);
          }
          if (!own.isCommitted) {
            commit(withResult(work));
          }
          diskFaultMs = null;
          return true;
        });
  }

  /** Gives the result of a change, and takes the change back. */
  public <T> T rehearse(Function<Tables, T> work) {
    return inTurn(
        () ->
            transaction(
                writing,
                handle -> {
                  engine.beginWrite(handle);
                  T result = work.apply(Tables.on(handle, store));
                  handle.rollback();
                  return result;
                }));
  }

  @Override
  public void close() {
    inTurn(
        () -> {
          engine.resign();
          pools.forEach(HikariDataSource::close);
          return true;
        });
  }

  private void commitWithOthers(Waiting first) {
    List<Waiting> group = new ArrayList<>(List.of(first));
    long untilMs = Clocks.SYSTEM.monotonicMs() + MOST_SHARED_MS;
    try {
      commit(
          tables -> {
            first.work.accept(tables);
            while (Clocks.SYSTEM.monotonicMs() < untilMs && !waiting.isEmpty()) {
              Waiting next = waiting.remove();
              group.add(next);
              next.work.accept(tables);
            }
            return true;
          });
      group.forEach(one -> one.isCommitted = true);
    } catch (RuntimeException e) {
      if (group.size() == 1) {
        throw e;
      }
    }
  }

  private static Function<Tables, Boolean> withResult(Consumer<Tables> work) {
    return tables -> {
      work.accept(tables);
      return true;
    };
  }

  private <T> T commit(Function<Tables, T> work) {
    try {
      return transaction(
          writing,
          handle -> {
            engine.beginWrite(handle);
            return work.apply(Tables.on(handle, store));
          });
    } catch (Failure e) {
      if (Stream.iterate((Throwable) e, Objects::nonNull, Throwable::getCause)
          .anyMatch(cause -> cause instanceof SQLException fault && engine.isOfDisk(fault))) {
        diskFaultMs = Clocks.SYSTEM.monotonicMs();
        tryToMakeRoom();
      }
      throw e;
    }
  }

  private <T> T reading(Function<Handle, T> work) {
    readers.acquireUninterruptibly();
    try {
      return transaction(
          reading,
          handle -> {
            engine.beginRead(handle);
            return work.apply(handle);
          });
    } finally {
      readers.release();
    }
  }

  private <T> T transaction(Jdbi jdbi, Function<Handle, T> work) {
    try {
      return jdbi.withHandle(
          handle -> {
            try {
              return handle.inTransaction(work::apply);
            } catch (JdbiException e) {
              Statements.discard(handle, e);
              throw e;
            }
          });
    } catch (JdbiException e) {
      // Jdbi's own message does not say that a disk is full, nor the pool's why it has no
      // connection.
      Throwable cause = requireNonNullElse(e.getCause(), e);
      if (cause instanceof SQLTransientConnectionException) {
        cause = requireNonNullElse(cause.getCause(), cause);
      }
      throw new Failure(engine + " cannot be used: " + Failure.reason(cause), e);
    }
  }

  private <T> T inTurn(Supplier<T> work) {
    writer.acquireUninterruptibly();
    try {
      return work.get();
    } finally {
      writer.release();
    }
  }

  private static final class StorableText extends AbstractArgumentFactory<String> {
    StorableText() {
      super(java.sql.Types.VARCHAR);
    }

    @Override
    protected Argument build(String text, ConfigRegistry config) {
      return (position, statement, _) -> statement.setString(position, Statements.storable(text));
    }
  }
}
