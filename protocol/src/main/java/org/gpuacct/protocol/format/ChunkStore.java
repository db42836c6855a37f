package org.gpuacct.protocol.format;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;

/**
 * A place for sealed chunks outside the database, which keeps their keys. A key is random and used
 * once, so no order of the calls matters. Each call throws a {@link Failure} unless it did all.
 */
public interface ChunkStore extends AutoCloseable {
  /** For a site that keeps all in its database. */
  ChunkStore NONE =
      new ChunkStore() {
        @Override
        public void put(List<UUID> keys, List<byte[]> chunks) {
          throw missing();
        }

        @Override
        public List<byte[]> get(List<UUID> keys) {
          throw missing();
        }

        @Override
        public void delete(List<UUID> keys) {
          throw missing();
        }

        @Override
        public void close() {}

        private static Failure missing() {
          return new Failure(
              "samples of this database have been moved to Cassandra; set server.cassandra again");
        }
      };

  static List<UUID> newKeys(int count) {
    return Stream.generate(UUID::randomUUID).limit(count).toList();
  }

  /** Returns once they would outlast a crash. */
  void put(List<UUID> keys, List<byte[]> chunks);

  /** In the order of the keys. */
  List<byte[]> get(List<UUID> keys);

  void delete(List<UUID> keys);

  @Override
  void close();
}
