package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.gpuacct.host.Clocks;

/** Writes the items that wait in one commit, since a commit takes far longer than an item does. */
public final class GroupCommit<T extends GroupCommit.Item> {
  private static final int MOST_ITEMS = 256;

  /** By default PostgreSQL has room for 6,400, for all servers together. */
  private static final int MOST_LOCKS = 768;

  private static final long MOST_SAMPLES = 30_000;

  /** While items come in numbers, commits start so far apart, which makes them larger. */
  private static final long SPACING_MS = 10;

  /** Two with the same node or spool are never in one group. */
  public interface Item {
    Set<Lock> locks();

    default long sampleCount() {
      return 0;
    }
  }

  /** Its result is false where its group has failed. */
  private record Waiting<T>(T item, CompletableFuture<Boolean> isCommitted) {}

  private final Database database;
  private final BiConsumer<Tables, List<T>> work;
  private final Queue<Waiting<T>> waiting = new ConcurrentLinkedQueue<>();
  private final Executor writer =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.MINUTES,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("group commit").daemon().factory());

  /** Only the writer's thread uses it. */
  private long nextStartMs = Clocks.SYSTEM.monotonicMs();

  public GroupCommit(Database database, BiConsumer<Tables, List<T>> work) {
    this.database = database;
    this.work = work;
  }

  /** Returns once it is committed. Where a group fails, each of its items is done again alone. */
  public void write(T item) {
    Waiting<T> own = new Waiting<>(item, new CompletableFuture<>());
    waiting.add(own);
    writer.execute(this::commitNextGroup);
    try {
      if (!own.isCommitted().join()) {
        commitAndFetch(List.of(item));
      }
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException fault ? fault : e;
    }
  }

  private void commitNextGroup() {
    if (waiting.isEmpty()) {
      return;
    }
    if (waiting.size() < MOST_ITEMS) {
      LockSupport.parkNanos(
          TimeUnit.MILLISECONDS.toNanos(nextStartMs - Clocks.SYSTEM.monotonicMs()));
    }
    List<Waiting<T>> group = takeGroup();
    nextStartMs = Clocks.SYSTEM.monotonicMs() + (group.size() > 1 ? SPACING_MS : 0);
    commit(group, /* mayFetch= */ false);
  }

  private void commit(List<Waiting<T>> group, boolean mayFetch) {
    List<T> items = group.stream().map(Waiting::item).toList();
    try {
      if (mayFetch) {
        commitAndFetch(items);
      } else if (database.writeWithoutFetching(
          locksOf(items), tables -> work.accept(tables, items))) {
        database.noteDiskWorks();
      } else {
        // The next groups must not wait for Cassandra.
        Thread.startVirtualThread(() -> commit(group, /* mayFetch= */ true));
        return;
      }
      group.forEach(one -> one.isCommitted().complete(true));
    } catch (RuntimeException | Error e) {
      group.forEach(
          one -> {
            if (group.size() == 1) {
              one.isCommitted().completeExceptionally(e);
            } else {
              one.isCommitted().complete(false);
            }
          });
    }
  }

  private List<Waiting<T>> takeGroup() {
    List<Waiting<T>> group = new ArrayList<>();
    Set<Lock> locks = new HashSet<>();
    long samples = 0;
    for (Iterator<Waiting<T>> rest = waiting.iterator();
        rest.hasNext()
            && group.size() < MOST_ITEMS
            && locks.size() < MOST_LOCKS
            && samples < MOST_SAMPLES; ) {
      Waiting<T> next = rest.next();
      if (next.item().locks().stream()
          .noneMatch(
              lock ->
                  (lock.kind() == Lock.Kind.NODE || lock.kind() == Lock.Kind.SPOOL)
                      && locks.contains(lock))) {
        rest.remove();
        group.add(next);
        samples += next.item().sampleCount();
        locks.addAll(next.item().locks());
      }
    }
    return group;
  }

  private void commitAndFetch(List<T> items) {
    database.write(locksOf(items), tables -> work.accept(tables, items));
  }

  private List<Lock> locksOf(List<T> items) {
    return items.stream().flatMap(item -> item.locks().stream()).toList();
  }
}
