package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.ChunkStore;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.argument.AbstractArgumentFactory;
import org.jdbi.v3.core.argument.Argument;
import org.jdbi.v3.core.config.ConfigRegistry;
import org.jspecify.annotations.Nullable;

/** The store, migrated to this build's version. */
public final class Database implements AutoCloseable {
  private static final int READERS = 7;
  private static final long CONNECTION_WAIT_MS = 5_000;
  private static final long LEAST_FREE_BYTES = 256 << 10;

  /** Agents try again within this time. */
  private static final long DISK_FAULT_MS = 70_000;

  /** A commit that needs more, or still finds that it lacks some, runs alone. */
  private static final int ALONE_ABOVE_LOCKS = 2_000;

  private static final int MOST_RESTARTS = 3;

  private final Engine engine;
  private final ChunkStore store;
  private final List<HikariDataSource> pools = new ArrayList<>();
  private final Jdbi reading;

  private final Jdbi writing;

  private final Semaphore writers;

  /** Those who wait for the whole site's lock must leave the other connections to ingest. */
  private final Semaphore siteWriter = new Semaphore(1, true);

  private final Semaphore readers = new Semaphore(READERS, true);
  private volatile @Nullable Long diskFaultMs;

  private Database(Engine engine, DataSource source, ChunkStore store) {
    this.store = store;
    this.engine = engine;
    reading = pooled(source, READERS);
    writing = pooled(source, engine.writers());
    writers = new Semaphore(engine.writers(), true);
  }

  private Jdbi pooled(DataSource source, int connections) {
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(source);
    pool.setMaximumPoolSize(connections);
    pool.setConnectionTimeout(CONNECTION_WAIT_MS);
    pools.add(pool);
    Jdbi jdbi =
        Jdbi.create(pool)
            .setStatementBuilderFactory(Statements.factory(isShared()))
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
            GpuTable.Card.class,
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
    inTurn(writers, this::tryToMakeRoom);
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
    return reading(
        handle ->
            work.apply(
                Tables.on(
                    handle,
                    keys -> Optional.of(store.get(keys)),
                    new HeldLocks(Set.of(Lock.EVERYTHING)))));
  }

  /** With the lock on the site. */
  public void write(Consumer<Tables> work) {
    write(List.of(Lock.SITE), work);
  }

  public void write(Collection<Lock> locks, Consumer<Tables> work) {
    change(
        locks,
        tables -> {
          work.accept(tables);
          return true;
        });
  }

  /** With the lock on the site. */
  public <T> T change(Function<Tables, T> work) {
    return change(List.of(Lock.SITE), work);
  }

  /**
   * Writes, and returns a result once that is committed. The work may be taken back and done again.
   */
  public <T> T change(Collection<Lock> locks, Function<Tables, T> work) {
    FetchedChunks chunks = new FetchedChunks(store);
    return withChunks(chunks, () -> withLocks(locks, chunks, true, work));
  }

  /** Gives the result of a change, and takes the change back. */
  public <T> T rehearse(Function<Tables, T> work) {
    FetchedChunks chunks = new FetchedChunks(store);
    return withChunks(chunks, () -> withLocks(List.of(Lock.EVERYTHING), chunks, false, work));
  }

  @Override
  public void close() {
    writers.acquireUninterruptibly(engine.writers());
    try {
      engine.resign();
      pools.forEach(HikariDataSource::close);
    } finally {
      writers.release(engine.writers());
    }
  }

  /** Returns false, and writes nothing, if the work needs chunks that would have to be fetched. */
  boolean writeWithoutFetching(Collection<Lock> locks, Consumer<Tables> work) {
    return withLocks(
            locks,
            new FetchedChunks(store),
            true,
            tables -> {
              work.accept(tables);
              return true;
            })
        .isPresent();
  }

  void noteDiskWorks() {
    diskFaultMs = null;
  }

  private static <T> T withChunks(FetchedChunks chunks, Supplier<Optional<T>> commit) {
    Optional<T> result = commit.get();
    for (; result.isEmpty(); result = commit.get()) {
      chunks.fetchMissing();
    }
    return result.get();
  }

  /**
   * Empty if it was taken back for lack of chunks, without which a fault of the work means nothing
   * either.
   */
  private <T> Optional<T> withLocks(
      Collection<Lock> first, FetchedChunks chunks, boolean isKept, Function<Tables, T> work) {
    Set<Lock> locks = new HashSet<>(first);
    boolean isOfSite = locks.contains(Lock.SITE) || locks.contains(Lock.EVERYTHING);
    Supplier<T> commit = () -> inTurn(writers, () -> commit(locks, chunks, isKept, work));
    for (int restarts = 0; !chunks.areMissing(); restarts++) {
      if (engine.writers() == 1 || locks.size() > ALONE_ABOVE_LOCKS || restarts == MOST_RESTARTS) {
        locks.add(Lock.EVERYTHING);
      }
      try {
        return Optional.of(isOfSite ? inTurn(siteWriter, commit) : commit.get())
            .filter(_ -> !chunks.areMissing());
      } catch (HeldLocks.Missing missing) {
        locks.addAll(missing.locks);
      } catch (RuntimeException e) {
        if (!chunks.areMissing()
            && (locks.contains(Lock.EVERYTHING) || !isCausedBy(e, engine::isConflict))) {
          throw e;
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isCausedBy(Throwable fault, Predicate<SQLException> kind) {
    return Stream.iterate(fault, Objects::nonNull, Throwable::getCause)
        .anyMatch(cause -> cause instanceof SQLException one && kind.test(one));
  }

  private <T> T commit(
      Set<Lock> locks, FetchedChunks chunks, boolean isKept, Function<Tables, T> work) {
    List<String> logLines = new ArrayList<>();
    try {
      T result =
          transaction(
              writing,
              handle -> {
                engine.beginWrite(handle, locks);
                Tables tables = Tables.on(handle, chunks, new HeldLocks(locks));
                T done = work.apply(tables);
                if (!isKept || chunks.areMissing()) {
                  handle.rollback();
                } else {
                  logLines.addAll(tables.logLines());
                }
                return done;
              });
      logLines.forEach(Log::say);
      return result;
    } catch (Failure e) {
      if (isCausedBy(e, engine::isOfDisk)) {
        diskFaultMs = Clocks.SYSTEM.monotonicMs();
        tryToMakeRoom();
      }
      throw e;
    }
  }

  private <T> T reading(Function<Handle, T> work) {
    return inTurn(
        readers,
        () ->
            transaction(
                reading,
                handle -> {
                  engine.beginRead(handle);
                  return work.apply(handle);
                }));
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

  private static <T> T inTurn(Semaphore turns, Supplier<T> work) {
    turns.acquireUninterruptibly();
    try {
      return work.get();
    } finally {
      turns.release();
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
