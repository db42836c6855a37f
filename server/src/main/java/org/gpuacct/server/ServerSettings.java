package org.gpuacct.server;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.server.api.NetworkSettings;
import org.gpuacct.server.store.Engine;
import org.jspecify.annotations.Nullable;

/**
 * What a server needs to know.
 *
 * @param database the URL of PostgreSQL; null for SQLite in the folder
 * @param chunks opens the place for sealed chunks
 * @param keepSamplesMs null for ever
 * @param finalAfterMs how long a job that is over waits for a silent node or steward
 * @param providers the clusters whose own tokens count
 * @param rules reads them anew at each call
 */
public record ServerSettings(
    Path folder,
    Path socket,
    NetworkSettings network,
    @Nullable String database,
    Supplier<ChunkStore> chunks,
    @Nullable Long keepSamplesMs,
    long finalAfterMs,
    List<IdentityProvider> providers,
    Supplier<SiteRules> rules) {
  public Engine engine() {
    return Engine.of(folder, database);
  }
}
