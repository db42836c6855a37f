package org.gpuacct.cli.command;

import java.util.Map;
import org.gpuacct.app.config.Home;
import org.gpuacct.host.Terminal;

/** All of the outside that a command uses, so that a test can hand in its own. */
public record Context(Terminal out, Terminal err, Home home, Map<String, String> environment) {
  public static Context ofProcess() {
    return new Context(
        Terminal.standardOutput(), Terminal.standardError(), Home.find(), System.getenv());
  }
}
