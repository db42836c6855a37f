package org.gpuacct.cassandra;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.InvalidKeyspaceException;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.ByteUtils;
import com.typesafe.config.ConfigException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.ChunkStore;
import org.jspecify.annotations.Nullable;

/**
 * One table of keys and bytes. It connects at the first call, so a server starts while it is down.
 */
public final class Cassandra implements ChunkStore {

  /** The chunks are compressed already, and have their own checksum and version. */
  private static final String TABLE =
      "CREATE TABLE IF NOT EXISTS chunks (id uuid PRIMARY KEY, data blob) WITH compression = {'enabled': false}";

  private static final int AT_ONCE = 128;

  /** After a fault, calls fail at once for so long, since shipments may be waiting for them. */
  private static final long REST_MS = 2_000;

  private final Keyspace keyspace;
  private final Path settings;
  private @Nullable CqlSession session;
  private @Nullable Failure fault;
  private long faultMs;

  /** Takes a file, which need not exist, with the driver's settings for passwords and TLS. */
  public Cassandra(Keyspace keyspace, Path settings) {
    this.keyspace = keyspace;
    this.settings = settings;
  }

  @Override
  public void put(List<UUID> keys, List<byte[]> chunks) {
    execute(
        "INSERT INTO chunks (id, data) VALUES (?, ?)",
        keys.size(),
        i -> List.of(keys.get(i), ByteBuffer.wrap(chunks.get(i))));
  }

  @Override
  public List<byte[]> get(List<UUID> keys) {
    return execute("SELECT data FROM chunks WHERE id = ?", keys.size(), i -> List.of(keys.get(i)))
        .stream()
        .map(this::bytes)
        .toList();
  }

  @Override
  public void delete(List<UUID> keys) {
    execute("DELETE FROM chunks WHERE id = ?", keys.size(), i -> List.of(keys.get(i)));
  }

  @Override
  public synchronized void close() {
    if (session != null) {
      session.close();
    }
  }

  @Override
  public String toString() {
    return "the keyspace " + keyspace.name() + " of Cassandra";
  }

  private byte[] bytes(AsyncResultSet result) {
    Row row = result.one();
    if (row == null) {
      throw new Failure(
          this
              + " lacks samples that were moved there; check server.cassandra, or restore a backup");
    }
    return ByteUtils.getArray(requireNonNull(row.getByteBuffer(0)));
  }

  private List<AsyncResultSet> execute(String cql, int count, IntFunction<List<Object>> values) {
    List<AsyncResultSet> results = new ArrayList<>();
    try {
      while (results.size() < count) {
        CqlSession open = session();
        PreparedStatement statement = open.prepare(cql);
        IntStream.range(results.size(), Math.min(count, results.size() + AT_ONCE))
            .mapToObj(i -> open.executeAsync(statement.bind(values.apply(i).toArray())))
            .toList()
            .forEach(answer -> results.add(answer.toCompletableFuture().join()));
      }
      return results;
    } catch (CompletionException e) {
      throw failed(requireNonNullElse(e.getCause(), e));
    } catch (DriverException | ConfigException | IllegalArgumentException | IOException e) {
      throw failed(e);
    }
  }

  private synchronized CqlSession session() throws IOException {
    if (fault != null && Clocks.SYSTEM.monotonicMs() - faultMs < REST_MS) {
      throw fault;
    }
    if (session == null) {
      session = connect();
    }
    return session;
  }

  private CqlSession connect() throws IOException {
    String text = defaults() + (Files.exists(settings) ? TextInput.ofSmallFile(settings) : "");
    CqlSession fresh =
        CqlSession.builder().withConfigLoader(DriverConfigLoader.fromString(text)).build();
    try {
      fresh.execute(TABLE);
    } catch (DriverException e) {
      fresh.close();
      throw e;
    }
    return fresh;
  }

  /**
   * Every statement may be repeated, so one that a dying node leaves open is also sent to the next.
   * The driver's own back-off would leave a node that is up again unused for up to a minute.
   */
  private String defaults() {
    return """
      datastax-java-driver {
        basic.contact-points = ["%s"]
        basic.session-keyspace = "%s"
        basic.request { consistency = LOCAL_QUORUM, timeout = 15s, default-idempotence = true }
        basic.load-balancing-policy.class = DcInferringLoadBalancingPolicy
        advanced.speculative-execution-policy { class = ConstantSpeculativeExecutionPolicy, max-executions = 3, delay = 1s }
        advanced.reconnection-policy.max-delay = 4s
        advanced.resolve-contact-points = false
        advanced.timestamp-generator.force-java-clock = true
        advanced.monitor-reporting.enabled = false
        advanced.metadata.schema.refreshed-keyspaces = ["%2$s"]
        advanced.netty { daemon = true, io-group.size = 2, io-group.shutdown.quiet-period = 0, admin-group.shutdown.quiet-period = 0 }
      }
      """
        .formatted(String.join("\", \"", keyspace.hosts()), keyspace.name());
  }

  private synchronized Failure failed(Throwable cause) {
    faultMs = Clocks.SYSTEM.monotonicMs();
    fault =
        new Failure(
            switch (cause) {
              case InvalidKeyspaceException _ ->
                  this + " does not exist; make it with CREATE KEYSPACE";
              // The message might repeat a password.
              case ConfigException _, IOException _ ->
                  settings
                      + " cannot be read as the driver's settings; check its rights and its syntax";
              default ->
                  this
                      + " cannot be used ("
                      + Failure.reason(cause)
                      + "); check server.cassandra, and that most of its nodes are up";
            },
            cause);
    return fault;
  }
}
