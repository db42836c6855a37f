package org.gpuacct.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;

/** Folders and files with the rights that they need, whatever the umask. */
public final class Disk {
  private Disk() {}

  /** Makes a folder that everyone can enter. One that exists keeps its rights. */
  public static Path openFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Path parent = folder.toAbsolutePath().getParent();
      if (parent != null) {
        openFolder(parent);
      }
      setRights(Files.createDirectories(folder), "rwxr-xr-x");
    }
    return folder;
  }

  /** Makes a folder that is closed to other users. */
  public static Path privateFolder(Path folder) throws IOException {
    setRights(openFolder(folder), "rwx------");
    return folder;
  }

  public static void setRights(Path path, String rights) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(rights));
  }

  /**
   * Replaces a file so that a reader, or a crash, finds either all the old bytes or all the new.
   */
  public static void replace(Path file, byte[] content) throws IOException {
    Path draft = file.resolveSibling("." + file.getFileName() + ".new");
    Files.write(draft, content);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /** The same, for a file that other users must be able to read or run from its first moment. */
  public static void replace(Path file, byte[] content, String rights) throws IOException {
    Path draft = file.resolveSibling("." + file.getFileName() + ".new");
    setRights(Files.write(draft, content), rights);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  public static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  /** Takes a private folder for this process, until the result is closed or the process dies. */
  public static FileChannel claim(Path folder, String part) throws IOException {
    FileChannel lock =
        FileChannel.open(
            privateFolder(folder).resolve("lock"),
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE);
    if (lock.tryLock() == null) {
      lock.close();
      throw new Failure(
          "another "
              + part
              + " is using "
              + folder
              + "; stop it, or set GPUACCT_HOME to another folder");
    }
    return lock;
  }

  /** Whether a process has taken a folder. Trying the lock could keep one from starting. */
  public static boolean isClaimed(Path folder) throws IOException {
    Path lock = folder.resolve("lock");
    return Files.exists(lock)
        && Files.readString(Path.of("/proc/locks"))
            .contains(":" + Files.getAttribute(lock, "unix:ino") + " ");
  }

  /** The folders above a file that other users cannot enter. */
  public static List<Path> closedAbove(Path file) {
    List<Path> closed = new ArrayList<>();
    try {
      for (Path folder = file.getParent(); folder != null; folder = folder.getParent()) {
        if (Files.exists(folder)
            && !Files.getPosixFilePermissions(folder)
                .contains(PosixFilePermission.OTHERS_EXECUTE)) {
          closed.add(folder);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return closed;
  }
}
