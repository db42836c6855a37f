package org.gpuacct.cli;

/** Goes once through what the commands do, while the build records which classes to cache. */
public final class Training {
  private Training() {}

  public static void main(String[] arguments) {
    int status = Main.execute("demo");
    // These end early, for want of a server, but their flags have been read by then.
    Main.execute("job", "--help");
    Main.execute("jobs", "--help");
    Main.execute("run", "--help");
    System.exit(status);
  }
}
