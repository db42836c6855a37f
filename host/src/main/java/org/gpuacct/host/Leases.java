package org.gpuacct.host;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * Who has taken which GPU on this host, among all users and without a daemon. A lease is the name
 * of an empty file, and lasts while the process that it names does. A prolog writes the same names.
 */
public final class Leases {
  private static final Pattern NAME =
      Pattern.compile("gpuacct\\+([A-Za-z0-9-]+)\\+(\\d{1,9})\\+(\\d{1,18})\\+([a-z0-9.]+)\\+.*");
  private static final String PICKED = "pick";
  private static final int LOCK_EX = 2;
  private static final long LOCK_LIMIT_S = 60;

  /** A live lease. Its job is null unless a prolog took it for one. */
  public record Lease(String uuid, long processId, String user, @Nullable String job) {
    public String holder() {
      return job != null ? "job " + job : user + ", through gpuacct pick in process " + processId;
    }
  }

  private Leases() {}

  public static List<Lease> all() {
    List<Lease> leases = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder(), "gpuacct+*")) {
      for (Path file : files) {
        read(file).ifPresent(leases::add);
      }
    } catch (IOException e) {
      throw failure(e);
    }
    return leases;
  }

  /** Lets the caller choose UUIDs, and leases them, while no other process on the host can. */
  public static List<String> take(HostProcess holder, Function<List<Lease>, List<String>> choice) {
    try (Arena arena = Arena.ofConfined()) {
      int lock = NativeCalls.libc("open", arena.allocateFrom(folder().toString()).address(), 0);
      try {
        awaitLock(lock);
        List<String> uuids = choice.apply(all());
        for (String uuid : uuids) {
          Files.createFile(
              folder()
                  .resolve(
                      String.join(
                          "+",
                          "gpuacct",
                          uuid,
                          String.valueOf(holder.id()),
                          String.valueOf(holder.startTicks()),
                          PICKED,
                          Secrets.hex(4))));
        }
        return uuids;
      } finally {
        NativeCalls.libc("close", lock);
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** The lock is on the folder itself, which everyone can open and nobody can remove. */
  private static void awaitLock(int descriptor) throws IOException {
    try {
      if (CompletableFuture.supplyAsync(() -> NativeCalls.libc("flock", descriptor, LOCK_EX))
              .get(LOCK_LIMIT_S, TimeUnit.SECONDS)
          != 0) {
        throw new IOException("it cannot be locked");
      }
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new IOException("another process has locked it for " + LOCK_LIMIT_S + " s", e);
    }
  }

  private static Optional<Lease> read(Path file) {
    Matcher name = NAME.matcher(file.getFileName().toString());
    try {
      if (!name.matches()) {
        return Optional.empty();
      }
      long processId = Long.parseLong(name.group(2));
      long uid =
          Integer.toUnsignedLong(
              (Integer) Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS));
      // A user's lease counts only for that user's process, so that none outlasts its owner's work.
      boolean isLive =
          HostProcess.of(processId)
              .map(
                  process ->
                      process.startTicks() == Long.parseLong(name.group(3))
                          && (uid == 0 || uid == process.uid()))
              .orElseGet(() -> isHidden(processId));
      if (!isLive) {
        boolean _ = file.toFile().delete(); // Only its owner and root can.
        return Optional.empty();
      }
      boolean isJobs = uid == 0 && !name.group(4).equals(PICKED);
      return Optional.of(
          new Lease(
              name.group(1),
              processId,
              Files.getOwner(file, LinkOption.NOFOLLOW_LINKS).getName(),
              isJobs ? name.group(4) : null));
    } catch (IOException justRemoved) {
      return Optional.empty();
    }
  }

  /** With hidepid, /proc shows a user only their own processes. */
  private static boolean isHidden(long processId) {
    return HostProcess.of(1).isEmpty()
        && !Files.exists(Path.of("/proc/" + processId))
        && NativeCalls.libc("getsid", processId) >= 0;
  }

  /** Some distributions keep /run/lock for root. /dev/shm may be cleared when a user logs out. */
  private static Path folder() throws IOException {
    Path lock = Path.of("/run/lock");
    return Files.isDirectory(lock)
            && Files.getPosixFilePermissions(lock).contains(PosixFilePermission.OTHERS_WRITE)
        ? lock
        : Path.of("/dev/shm");
  }

  private static Failure failure(IOException cause) {
    return new Failure(
        "GPUs cannot be leased ("
            + Failure.reason(cause)
            + "); /run/lock or /dev/shm must be open to all users",
        cause);
  }
}
