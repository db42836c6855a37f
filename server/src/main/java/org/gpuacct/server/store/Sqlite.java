package org.gpuacct.server.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import javax.sql.DataSource;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Failure;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteJDBCLoader;
import org.sqlite.SQLiteOpenMode;

/** A file in the server's folder, which one server has to itself. */
record Sqlite(Path folder) implements Engine {
  private static final int BUSY_TIMEOUT_MS = 10_000;
  private static final int CACHE_KIB = 64 << 10;

  /** Pages of half this size are left a seventh empty by sealed chunks. */
  private static final int PAGE_BYTES = 8_192;

  /** A page that changes again before the log is so long is copied into the database only once. */
  private static final int LOG_PAGES = 8_000;

  private static final int FEWEST_LOG_PAGES = 64;

  @Override
  public DataSource connect() {
    try {
      refuseNetwork(Files.getFileStore(folder).type());
    } catch (IOException e) {
      // In a chroot, no mount is listed for the folder.
    }
    loadDriver();
    if (!Files.exists(file())) {
      create();
    }
    SQLiteConfig sqlite = new SQLiteConfig();
    sqlite.setJournalMode(SQLiteConfig.JournalMode.WAL);
    // A node forgets a batch once it is acknowledged, so a commit has to outlast a power cut.
    sqlite.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
    sqlite.setBusyTimeout(BUSY_TIMEOUT_MS);
    sqlite.enforceForeignKeys(true);
    sqlite.setGetGeneratedKeys(false);
    sqlite.setCacheSize(-CACHE_KIB);
    // One thread at a time has a connection, so it needs no lock of its own.
    sqlite.setOpenMode(SQLiteOpenMode.NOMUTEX);
    // Copying the log into the database takes room too, so it must never fill a small disk.
    int logPages = Math.clamp(room().freeBytes() / 16 / PAGE_BYTES, FEWEST_LOG_PAGES, LOG_PAGES);
    sqlite.setWalAutocheckpoint(logPages);
    sqlite.setJournalSizeLimit(2 * PAGE_BYTES * logPages);
    SQLiteDataSource source = new SQLiteDataSource(sqlite);
    source.setUrl(url());
    return source;
  }

  /** The size of the pages must be set before the log is, and the driver keeps no order. */
  private void create() {
    Jdbi.create(url())
        .useHandle(
            handle ->
                handle
                    .createScript("PRAGMA page_size = " + PAGE_BYTES + "; VACUUM")
                    .executeAsSeparateStatements());
  }

  private String url() {
    return "jdbc:sqlite:" + file().toUri();
  }

  /**
   * The driver unpacks its native library, and /tmp may be mounted noexec. Once loaded, the file
   * can go.
   */
  private void loadDriver() {
    try {
      Path scratch = Files.createTempDirectory(folder, "driver");
      try {
        System.setProperty("org.sqlite.tmpdir", scratch.toString());
        SQLiteJDBCLoader.initialize();
      } finally {
        for (Path file : Disk.list(scratch)) {
          Files.delete(file);
        }
        Files.delete(scratch);
      }
    } catch (Exception e) {
      throw new Failure(
          "SQLite's library cannot be unpacked into "
              + folder
              + " and run ("
              + Failure.reason(e)
              + "); it needs 2 MB on a disk that is not mounted noexec",
          e);
    }
  }

  /** Its locks and its log need memory that all who open it share. */
  void refuseNetwork(String fileSystem) {
    if (fileSystem.matches("nfs\\d*|cifs|smb\\d*")) {
      throw new Failure(
          folder
              + " is on "
              + fileSystem
              + ", where SQLite can lose data; set GPUACCT_HOME to a folder on a local disk, or server.database to PostgreSQL");
    }
  }

  Path file() {
    return folder.resolve("gpuacct.db");
  }

  @Override
  public Map<String, String> placeholders() {
    return Map.of(
        "encoded_one",
        "x'02'",
        "id",
        "INTEGER PRIMARY KEY",
        "new_id",
        "INTEGER PRIMARY KEY AUTOINCREMENT",
        "bytes",
        "BLOB");
  }

  @Override
  public void configure(Jdbi jdbi) {
    jdbi.setTemplateEngine(
        (sql, _) ->
            sql.replace("greatest(", "max(")
                .replace("least(", "min(")
                .replace("strpos(", "instr(")
                .replace("chr(", "char("));
  }

  @Override
  public void beginRead(Handle handle) {}

  /** It empties a connection's cache when another has written. */
  @Override
  public int writers() {
    return 1;
  }

  @Override
  public void beginWrite(Handle handle, Set<Lock> locks) {}

  @Override
  public boolean isConflict(SQLException fault) {
    return false;
  }

  @Override
  public long sizeBytes(Handle handle) {
    return handle
        .select("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        .mapTo(Long.class)
        .one();
  }

  @Override
  public DiskSpace room() {
    return new DiskSpace(folder.toFile().getUsableSpace(), folder.toFile().getTotalSpace());
  }

  /** A quota gives an error of writing. */
  @Override
  public boolean isOfDisk(SQLException fault) {
    return fault.getErrorCode() == SQLiteErrorCode.SQLITE_FULL.code
        || fault.getErrorCode() == SQLiteErrorCode.SQLITE_IOERR.code;
  }

  @Override
  public void makeRoom(Handle handle) {
    handle.select("PRAGMA wal_checkpoint(TRUNCATE)").mapToMap().list();
  }

  @Override
  public String disk() {
    return "the disk of " + folder;
  }

  @Override
  public void skipUsedIds(Handle handle, String table) {}

  @Override
  public boolean leads() {
    return true;
  }

  @Override
  public void resign() {}

  @Override
  public String toString() {
    return file().toString();
  }
}
