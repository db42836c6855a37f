package org.gpuacct.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;

/**
 * A process, as /proc shows it.
 *
 * @param name which the process can set to anything
 * @param startTicks with the id, it tells this process from every other since the boot
 * @param isFork whether it runs a copy of its parent, as a subshell does
 * @param uid the real one
 * @param cpuMs its own, and that of the children that it has waited for
 * @param allowedCpus a mask in hexadecimal
 */
public record HostProcess(
    long id,
    String name,
    long parentId,
    long sessionId,
    long startTicks,
    boolean isFork,
    long uid,
    List<String> groups,
    long cpuMs,
    long residentBytes,
    String allowedCpus) {
  private static final int TICK_MS = 10;
  private static final int FORKED_WITHOUT_EXEC = 0x40;
  private static final int MAX_ANCESTORS = 100;

  /** Empty for one that has ended. */
  public static Optional<HostProcess> of(long id) {
    String stat = read(id, "stat");
    String status = read(id, "status");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
    List<String> uids = words(status, "Uid:");
    List<String> resident = words(status, "VmRSS:");
    if (fields.length < 20 || fields[0].equals("Z") || uids.isEmpty()) {
      return Optional.empty();
    }
    long cpuTicks = 0;
    for (int field = 11; field <= 14; field++) {
      cpuTicks += Long.parseLong(fields[field]);
    }
    return Optional.of(
        new HostProcess(
            id,
            stat.substring(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
            Long.parseLong(fields[1]),
            Long.parseLong(fields[3]),
            Long.parseLong(fields[19]),
            (Long.parseLong(fields[6]) & FORKED_WITHOUT_EXEC) != 0,
            Long.parseLong(uids.getFirst()),
            words(status, "Groups:"),
            cpuTicks * TICK_MS,
            resident.isEmpty() ? 0 : Long.parseLong(resident.getFirst()) << 10,
            String.join("", words(status, "Cpus_allowed:")).replace(",", "")));
  }

  public static HostProcess self() {
    return of(ProcessHandle.current().pid())
        .orElseThrow(() -> new Failure("/proc cannot be read; mount it"));
  }

  public static List<HostProcess> named(String name) {
    return ProcessHandle.allProcesses()
        .filter(process -> read(process.pid(), "comm").strip().equals(name))
        .flatMap(process -> of(process.pid()).stream())
        .toList();
  }

  /** This process, its parent, and so on. */
  public List<HostProcess> lineage() {
    return Stream.iterate(
            Optional.of(this), Optional::isPresent, child -> of(child.orElseThrow().parentId))
        .limit(MAX_ANCESTORS)
        .map(Optional::orElseThrow)
        .toList();
  }

  /** The real one. Empty once it has ended. */
  public Optional<String> gid() {
    return words(read(id, "status"), "Gid:").stream().findFirst();
  }

  public String cgroups() {
    return read(id, "cgroup");
  }

  public List<String> arguments() {
    return List.of(read(id, "cmdline").split("\0", -1));
  }

  /** A variable of the environment that it was started with. */
  public Optional<String> variable(String key) {
    return Stream.of(read(id, "environ").split("\0", -1))
        .filter(entry -> entry.startsWith(key + "="))
        .map(entry -> entry.substring(key.length() + 1))
        .findFirst();
  }

  /** Where it has loaded a library of this name from. */
  public Optional<Path> library(String fileName) {
    return read(id, "maps")
        .lines()
        .filter(line -> line.contains("/" + fileName))
        .map(line -> Path.of(line.substring(line.indexOf('/'))))
        .findFirst();
  }

  /** Whether its program's file has such a name. Its own name and arguments can be anything. */
  public boolean runs(String namePrefix) {
    String file = link("exe");
    return file.startsWith(namePrefix, file.lastIndexOf('/') + 1);
  }

  /** Where one of its links leads, such as {@code cwd} or {@code fd/1}; empty if that is hidden. */
  public String link(String name) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + id, name)).toString();
    } catch (IOException hidden) {
      return "";
    }
  }

  /**
   * Whether its working folder is this one or a level below, as root sees it. In its own mounts, a
   * process can give any folder any path.
   */
  public boolean worksIn(Path folder) {
    try {
      Path own = Path.of("/proc/" + id, "cwd");
      return Files.isSameFile(own, folder) || Files.isSameFile(own.resolve(".."), folder);
    } catch (IOException hidden) {
      return false;
    }
  }

  /** The number where the name cannot be told. */
  public String user() {
    try {
      Path folder = Path.of("/proc/" + id);
      return Integer.toUnsignedLong((Integer) Files.getAttribute(folder, "unix:uid")) == uid
          ? Files.getOwner(folder).getName()
          : String.valueOf(uid);
    } catch (IOException hasEnded) {
      return String.valueOf(uid);
    }
  }

  private static List<String> words(String status, String label) {
    int at = status.indexOf("\n" + label);
    int end = status.indexOf('\n', at + 1);
    List<String> words = new ArrayList<>();
    if (at >= 0 && end >= 0) {
      for (String word :
          status.substring(at + 1 + label.length(), end).replace('\t', ' ').split(" ", -1)) {
        if (!word.isEmpty()) {
          words.add(word);
        }
      }
    }
    return words;
  }

  private static String read(long id, String file) {
    try (InputStream in = new FileInputStream("/proc/" + id + "/" + file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException hasEnded) {
      return "";
    }
  }
}
