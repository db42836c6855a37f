package org.gpuacct.app.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;

/** The keys that a daemon reads only at its start. Their values then are kept in its folder. */
public enum StartupSettings {
  AGENT("(agent|write_back)\\..*|server\\.socket"),
  SERVER("server\\.(?!pin$).*|access\\.kubeconfigs");

  private static final String FILE = "started-with";
  private static final long STARTING_MS = 15_000;

  private final String keys;

  StartupSettings(String keys) {
    this.keys = keys;
  }

  /** Call it just before the daemon starts. It leaves the values of one that runs already. */
  public void keep(Config config) {
    try {
      Path folder = folder(config);
      if (!Disk.isClaimed(folder)) {
        Files.write(Disk.privateFolder(folder).resolve(FILE), lines(config));
      }
    } catch (IOException _) {
      // A login node's agent has no folder, and any other daemon says that it cannot use its own.
    }
  }

  /** The keys that the running daemon has other values for; none if it does not run. */
  public List<String> changed(Config config) throws IOException {
    Path file = folder(config).resolve(FILE);
    if (!Files.isReadable(file) || !Disk.isClaimed(folder(config))) {
      return List.of();
    }
    List<String> then = Files.readAllLines(file);
    List<String> now = lines(config);
    return Stream.concat(then.stream(), now.stream())
        .filter(line -> !then.contains(line) || !now.contains(line))
        .map(line -> line.split("=", 2)[0])
        .distinct()
        .toList();
  }

  /** Whether a daemon of this host has only just been started. */
  public static boolean isAnyStarting(Config config) {
    return Stream.of(values())
        .anyMatch(
            daemon ->
                Math.abs(
                        Clocks.SYSTEM.wallMs()
                            - daemon.folder(config).resolve(FILE).toFile().lastModified())
                    < STARTING_MS);
  }

  private Path folder(Config config) {
    return this == AGENT ? config.home().agentFolder() : config.home().serverFolder();
  }

  private List<String> lines(Config config) {
    return config.given().stream()
        .filter(setting -> setting.key().matches(keys))
        .map(setting -> setting.key() + "=" + String.join(",", setting.list()))
        .sorted()
        .toList();
  }
}
