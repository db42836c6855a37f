package org.gpuacct.app.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Where the configuration, the data and the server's socket lie. */
public record Home(Path configFile, Path data, Path socket) {
  private static final Home SYSTEM =
      new Home(
          Path.of("/etc/gpuacct/gpuacct.toml"),
          Path.of("/var/lib/gpuacct"),
          Path.of("/run/gpuacct/server.sock"));

  public static Home in(Path folder) {
    return new Home(folder.resolve("gpuacct.toml"), folder, folder.resolve("server.sock"));
  }

  public static Home find() {
    return folderIn("GPUACCT_HOME")
        .map(Home::in)
        .orElseGet(() -> isRoot() || SYSTEM.isInUse() ? SYSTEM : personal());
  }

  public Path agentFolder() {
    return data.resolve("agent");
  }

  public Path serverFolder() {
    return data.resolve("server");
  }

  private boolean isInUse() {
    return Files.exists(socket) || Files.exists(configFile) || Files.exists(data);
  }

  private static Home personal() {
    Path home = folderIn("HOME").orElse(Path.of(System.getProperty("user.home")));
    Path data = folderIn("XDG_DATA_HOME").orElse(home.resolve(".local/share")).resolve("gpuacct");
    return new Home(
        folderIn("XDG_CONFIG_HOME").orElse(home.resolve(".config")).resolve("gpuacct/gpuacct.toml"),
        data,
        folderIn("XDG_RUNTIME_DIR")
            .map(run -> run.resolve("gpuacct"))
            .orElse(data)
            .resolve("server.sock"));
  }

  private static Optional<Path> folderIn(String variable) {
    return Optional.ofNullable(System.getenv(variable))
        .filter(value -> !value.isEmpty())
        .map(value -> Path.of(value).toAbsolutePath());
  }

  private static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }
}
