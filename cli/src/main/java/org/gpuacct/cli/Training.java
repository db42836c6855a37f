package org.gpuacct.cli;

/** Asks a demo's server as users do, while the build records which classes to cache. */
public final class Training {
  private Training() {}

  public static void main(String[] arguments) {
    System.exit(
        Main.execute("jobs", "--since", "3d")
            | Main.execute("job", "1001", "--plot")
            | Main.execute("top", "--once")
            | Main.execute("account", "physics")
            | Main.execute("waste")
            | Main.execute("job", "1001", "--format", "json"));
  }
}
