package org.gpuacct.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.zip.ZipException;
import org.gpuacct.app.config.Config;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.FormatException;
import org.gpuacct.protocol.format.RestoreNotice;
import org.gpuacct.server.ServerSettings;
import org.gpuacct.server.api.ServerCertificate;
import org.gpuacct.server.store.Backup;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;

/** Copies all of a server's data into a file, or puts that back. */
public final class Backups {
  private final Config config;
  private final Path file;
  private String missing = "";

  public Backups(Config config, Path file) {
    this.config = config;
    this.file = file;
  }

  /** Saves, or restores, and says what it has done. */
  public void run(boolean isRestore) {
    ServerSettings settings = config.server();
    Path key = settings.folder().resolve(ServerCertificate.FILE);
    try {
      Backup.Contents contents = isRestore ? restore(settings, key) : write(settings, key);
      Log.say(
          (isRestore ? "restored and verified " : "saved ")
              + Units.count(contents.attempts(), "job")
              + ", with "
              + Units.gpuTime(contents.measuredGpuSeconds())
              + " measured and "
              + Units.gpuTime(contents.busyGpuSeconds())
              + " busy, in "
              + Units.count(contents.rows(), "row")
              + (isRestore ? " into " : " of ")
              + settings.engine());
      if (!missing.isEmpty()) {
        Log.say(missing);
      }

    } catch (FormatException | ZipException | EOFException e) {
      throw new Failure(
          file
              + " is no whole backup ("
              + (e instanceof EOFException ? "it ends early" : Failure.reason(e))
              + "), and nothing was restored; fetch it again, or take another",
          e);
    } catch (IOException e) {
      throw new Failure(
          (isRestore ? "nothing was restored (" : "no backup was made (")
              + Failure.reason(e)
              + "); check the path and its room, and run this as the server's user",
          e);
    }
  }

  /** An older backup stays until the new one is whole on the disk. */
  private Backup.Contents write(ServerSettings settings, Path key) throws IOException {
    if (Files.exists(file) && !(Files.isRegularFile(file) && Backup.isOne(file))) {
      throw new Failure(
          file + " is there and is no backup, so it was left as it is; name another file");
    }
    Path folder = requireNonNull(file.toAbsolutePath().getParent());
    if (!Files.isDirectory(folder)) {
      throw new Failure("there is no folder " + folder + "; make it first");
    }
    Path draft = Files.createTempFile(folder, ".gpuacct-", ".part");
    draft.toFile().deleteOnExit();
    Backup.Contents contents;
    try (OutputStream out = Files.newOutputStream(draft);
        ChunkStore chunks = settings.chunks().get()) {
      contents =
          Backup.write(
              settings.engine(), chunks, Files.exists(key) ? Files.readString(key) : "", out);
    }
    try (FileChannel written = FileChannel.open(draft, StandardOpenOption.WRITE)) {
      written.force(true);
    }
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    return contents;
  }

  private Backup.Contents restore(ServerSettings settings, Path key) throws IOException {
    try (InputStream in = Files.newInputStream(file);
        FileChannel _ = Disk.claim(settings.folder(), "server");
        ChunkStore chunks = settings.chunks().get()) {
      Backup.Contents contents = Backup.restore(settings.engine(), chunks, in);
      if (!contents.key().isEmpty()) {
        Disk.replace(key, contents.key().getBytes(UTF_8), "rw-------");
      }
      try (Database database = Database.open(settings.engine())) {
        missing = whatIsMissing(database.change(Backups::noteRestore));
      }
      // Root restores for a server that runs as a user of its own.
      for (Path made : Disk.list(settings.folder())) {
        Files.setOwner(made, Files.getOwner(settings.folder()));
      }
      return contents;
    }
  }

  /** An owner's snooze may be among what is missing, so every owner is warned afresh. */
  private static RestoreNotice noteRestore(Tables tables) {
    tables.log().voidWarnings(null);
    return tables.batches().addRestore(Clocks.SYSTEM.wallMs());
  }

  private static String whatIsMissing(RestoreNotice restore) {
    long spanMs = Math.max(0, restore.atMs() - restore.throughMs());
    return restore.throughMs() == 0
        ? ""
        : "the backup ends at "
            + Units.toSecond(restore.throughMs())
            + ", so the "
            + Units.span(spanMs / 1e3)
            + " since then are missing. The agents send them again, as far as they lie within the last "
            + RestoreNotice.KEPT_MS / 3_600_000
            + " hours in which the old server ran. Repeat any change of tokens, exemptions and snoozes, and any import, from that time";
  }
}
