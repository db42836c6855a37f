package org.gpuacct.agent.spool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.Disk;
import org.gpuacct.protocol.format.RestoreNotice;

/**
 * The spool's files that the server has acknowledged. They are kept for a while, for a server that
 * is restored from a backup which lacks them.
 */
final class SentSegments {
  /** The node's clock dates the files, and the server's the backup. */
  private static final long CLOCK_SLACK_MS = 10 * 60_000;

  private final Path folder;
  private final long limitBytes;
  private String latestRestore;

  SentSegments(Path folder, long limitBytes) throws IOException {
    this.folder = folder;
    this.limitBytes = limitBytes;
    latestRestore = Files.exists(restoreFile()) ? Files.readString(restoreFile()) : "";
  }

  /** Oldest first. */
  List<Path> files() throws IOException {
    return Files.isDirectory(folder)
        ? Disk.list(folder).stream()
            .filter(file -> file.toString().endsWith(".v1"))
            .sorted()
            .toList()
        : List.of();
  }

  /** Their age counts back from the newest, so nothing goes while no server takes any. */
  void add(Path segment) throws IOException {
    long oldestMs = segment.toFile().lastModified() - RestoreNotice.KEPT_MS;
    try {
      Files.move(
          segment,
          Disk.privateFolder(folder).resolve(segment.getFileName()),
          StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException fullOrGone) {
      Files.deleteIfExists(segment);
    }
    long bytes = 0;
    for (Path file : files().reversed()) {
      bytes += file.toFile().length();
      if (bytes > limitBytes || file.toFile().lastModified() < oldestMs) {
        Files.deleteIfExists(file);
      }
    }
  }

  /** For a disk that is full. Returns whether there were any. */
  boolean dropAll() throws IOException {
    List<Path> files = files();
    for (Path file : files) {
      Files.deleteIfExists(file);
    }
    return !files.isEmpty();
  }

  boolean isNews(RestoreNotice restore) {
    return !restore.text().equals(latestRestore);
  }

  /** Moves those that a backup may lack into a folder, and returns them. */
  List<Path> takeMissing(RestoreNotice restore, Path spool) throws IOException {
    List<Path> moved = new ArrayList<>();
    for (Path file : files()) {
      if (file.toFile().lastModified() > restore.throughMs() - CLOCK_SLACK_MS) {
        moved.add(Files.move(file, spool.resolve(file.getFileName())));
      }
    }
    return moved;
  }

  void note(RestoreNotice restore) throws IOException {
    latestRestore = restore.text();
    Disk.privateFolder(folder);
    Disk.replace(restoreFile(), latestRestore.getBytes(UTF_8));
  }

  private Path restoreFile() {
    return folder.resolve("restore");
  }
}
