package org.gpuacct.cli;

import org.gpuacct.cli.command.Context;

/** Asks a demo's server as users do, while the build records which classes to cache. */
public final class ClassCacheRun {
  private ClassCacheRun() {}

  public static void main(String[] arguments) {
    Context context = Context.ofProcess();
    System.exit(
        Main.execute(context, "jobs", "--since", "3d")
            | Main.execute(context, "job", "1001", "--plot")
            | Main.execute(context, "top", "--once")
            | Main.execute(context, "account", "physics")
            | Main.execute(context, "waste")
            | Main.execute(context, "sweep", "2001")
            | Main.execute(context, "fit", "2001")
            | Main.execute(context, "job", "1001", "--format", "json"));
  }
}
