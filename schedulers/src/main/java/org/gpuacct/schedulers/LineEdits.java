package org.gpuacct.schedulers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.gpuacct.model.Failure;

/**
 * A shell command that changes whole lines of a file. It goes by their text, so running it again
 * does no harm.
 */
public final class LineEdits {
  private LineEdits() {}

  /**
   * Empty if no line changes.
   *
   * @param edit gives a line's new text; the empty text deletes it
   */
  public static String command(Path file, UnaryOperator<String> edit) {
    List<String> scripts = new ArrayList<>();
    for (String line : lines(file).stream().distinct().toList()) {
      String edited = edit.apply(line);
      if (!edited.equals(line)) {
        String found =
            "/^[[:space:]]*" + line.replaceAll("[\\\\/.*^$\\[]", "\\\\$0") + "[[:space:]]*$/";
        scripts.add(
            edited.isEmpty()
                ? found + "d"
                : "s" + found + edited.replaceAll("[\\\\/&]", "\\\\$0") + "/");
      }
    }
    return scripts.isEmpty()
        ? ""
        : "sed --in-place --follow-symlinks \\\n"
            + scripts.stream()
                .map(script -> "  -e " + quoted(script) + " \\\n")
                .collect(Collectors.joining())
            + "  "
            + quoted(file.toString())
            + "\n";
  }

  public static String removal(Path file) {
    return "rm -f " + quoted(file.toString()) + "\n";
  }

  /** Without the spaces at their ends. */
  public static List<String> lines(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8).lines().map(String::strip).toList();
    } catch (IOException e) {
      throw new Failure(file + " cannot be read (" + Failure.reason(e) + "); run this as root", e);
    }
  }

  private static String quoted(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
