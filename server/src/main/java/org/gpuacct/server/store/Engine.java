package org.gpuacct.server.store;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import javax.sql.DataSource;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jspecify.annotations.Nullable;

/**
 * What differs between the kinds of database. The tables' SQL is PostgreSQL's, as far as SQLite
 * reads that too. Its text names the database in messages.
 */
public sealed interface Engine permits Sqlite, Postgres {
  /** Takes the server's folder, and the URL of a database server if the site has one. */
  static Engine of(Path folder, @Nullable String url) {
    return url == null ? new Sqlite(folder) : new Postgres(url);
  }

  /** Refuses a place where the data would not be safe, or would be misread. */
  DataSource connect();

  /** For the migrations. */
  Map<String, String> placeholders();

  void configure(Jdbi jdbi);

  /** Has a transaction see one snapshot. */
  void beginRead(Handle handle);

  /** How many transactions of one server may write at once. */
  int writers();

  /** Takes locks until the transaction ends. */
  void beginWrite(Handle handle, Set<Lock> locks);

  /** Whether a transaction has failed only because others ran beside it. */
  boolean isConflict(SQLException fault);

  long sizeBytes(Handle handle);

  /** Null where its disk cannot be seen from here. */
  @Nullable DiskSpace room();

  /** What is free on a disk, of all that it has. */
  record DiskSpace(long freeBytes, long totalBytes) {}

  /** Whether a write has failed for its disk. */
  boolean isOfDisk(SQLException fault);

  /** Gives back the room that it does not need. It takes a handle that is in no transaction. */
  void makeRoom(Handle handle);

  /** For messages. */
  String disk();

  /** Has a table's next id follow those that were put into it. */
  void skipUsedIds(Handle handle, String table);

  /** Whether this is the one server that does what must be done once. */
  boolean leads();

  void resign();
}
