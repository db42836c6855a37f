package org.gpuacct.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import org.gpuacct.cli.command.Context;

/** Asks a demo's server as users do, while the build records which classes to cache. */
public final class ClassCacheRun {
  private ClassCacheRun() {}

  /** Takes the certificate for {@link NetworkRehearsal}. */
  public static void main(String[] arguments) throws IOException, GeneralSecurityException {
    NetworkRehearsal.run(Path.of(arguments[0]));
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
