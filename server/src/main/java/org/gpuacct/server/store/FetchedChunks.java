package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.gpuacct.protocol.format.ChunkStore;

/**
 * A commit's way to a {@link ChunkStore}, which may be slow or down. The commit goes on without the
 * chunks that are not here, and is then taken back. They are fetched while it holds no lock, and it
 * is done again.
 */
final class FetchedChunks implements ChunkTable.MovedChunks {
  /** Past either limit, the commit asks the store itself. */
  private static final int MOST_KEPT = 20_000;

  private static final int MOST_FETCHES = 4;

  private final ChunkStore store;
  private final Map<UUID, byte[]> fetched = new HashMap<>();
  private final Set<UUID> missing = new HashSet<>();
  private int fetches;

  FetchedChunks(ChunkStore store) {
    this.store = store;
  }

  @Override
  public Optional<List<byte[]>> get(List<UUID> keys) {
    List<byte[]> known =
        keys.stream()
            .filter(fetched::containsKey)
            .map(key -> requireNonNull(fetched.get(key)))
            .toList();
    if (known.size() == keys.size()) {
      return Optional.of(known);
    }
    if (fetches > MOST_FETCHES) {
      return Optional.of(store.get(keys));
    }
    missing.addAll(keys);
    return Optional.empty();
  }

  boolean areMissing() {
    return !missing.isEmpty();
  }

  void fetchMissing() {
    List<UUID> keys = List.copyOf(missing);
    missing.clear();
    if (fetched.size() + keys.size() > MOST_KEPT) {
      fetches = Integer.MAX_VALUE;
      return;
    }
    fetches++;
    Iterator<byte[]> chunks = store.get(keys).iterator();
    keys.forEach(key -> fetched.put(key, chunks.next()));
  }
}
