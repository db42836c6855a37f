package org.gpuacct.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.gpuacct.app.config.Home;
import org.gpuacct.cli.command.Context;
import org.gpuacct.host.Terminal;

/** Runs a command in this JVM, with a folder as its home. */
record InProcess(int status, String out, String err) {
  static InProcess run(Path home, String line) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    PrintStream usual = System.err;
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      Context context =
          new Context(
              new Terminal(new PrintStream(out, true, UTF_8), -1),
              new Terminal(System.err, -1),
              Home.in(home),
              Map.of());
      int status =
          Main.execute(
              context,
              Pattern.compile("\"([^\"]*)\"|[^ ]+")
                  .matcher(line)
                  .results()
                  .map(word -> word.group(word.group(1) == null ? 0 : 1))
                  .toArray(String[]::new));
      return new InProcess(status, out.toString(UTF_8), err.toString(UTF_8));
    } finally {
      System.setErr(usual);
    }
  }

  String ok() {
    assertThat(status).as(err).isZero();
    return out;
  }
}
