package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;

/**
 * One of Slurm's configuration files, with those that it includes. No daemon has to run.
 *
 * @param lines the settings of each, in order, under keys in lower case
 */
record SlurmConf(List<Line> lines, SequencedSet<Path> files) {
  /** Where a slurmd with no slurm.conf of its own keeps the controller's. */
  static final Path CACHED = Path.of("/run/slurm/conf/slurm.conf");

  static final String CONTINUATION = "\\\\[ \\t]*\\r?\\n";

  private static final List<String> USUAL_PLACES =
      List.of(
          "/etc/slurm/slurm.conf",
          "/etc/slurm-llnl/slurm.conf",
          "/usr/local/etc/slurm.conf",
          CACHED.toString());
  private static final Pattern SETTING = Pattern.compile("(\\w+)\\s*=\\s*(?:\"([^\"]*)\"|(\\S*))");
  private static final Pattern SHOWN = Pattern.compile("(?m)^(\\w+)(?:\\[\\d+])? *=(.*)");
  private static final Pattern INCLUDE = Pattern.compile("(?i)include\\s+(\\S+)");
  private static final int MAX_INCLUDE_DEPTH = 16;

  record Line(Path file, SequencedMap<String, String> settings) {
    /** The empty text for a key that it lacks. */
    String get(String key) {
      return settings.getOrDefault(key.toLowerCase(Locale.ROOT), "");
    }

    boolean startsWith(String key) {
      return settings.firstEntry().getKey().equalsIgnoreCase(key);
    }

    boolean isForNode(String node) {
      return startsWith("NodeName") && Ranges.names(get("NodeName")).contains(node);
    }
  }

  /** Gives a file's text. */
  interface Source {
    String text(Path file) throws IOException;
  }

  static SlurmConf empty() {
    return new SlurmConf(new ArrayList<>(), new LinkedHashSet<>());
  }

  /** The slurm.conf that Slurm's commands go by on this host. */
  static Optional<Path> find() {
    String named = System.getenv("SLURM_CONF");
    // A Slurm that is built with a prefix keeps its configuration beside its bin folder.
    Stream<Path> besidePrograms =
        Programs.find("scontrol").stream()
            .map(program -> program.resolveSibling("../etc/slurm.conf").normalize());
    Stream<Path> places =
        named != null
            ? Stream.of(Path.of(named))
            : Stream.concat(besidePrograms, USUAL_PLACES.stream().map(Path::of));
    return places.filter(Files::isRegularFile).findFirst();
  }

  static SlurmConf read(Path file) throws IOException {
    return read(file, one -> new String(Files.readAllBytes(one), UTF_8));
  }

  static SlurmConf read(Path file, Source source) throws IOException {
    SlurmConf conf = empty();
    conf.add(file, source, 0);
    return conf;
  }

  /** The settings that the controller runs with. From 24.05 on it numbers its hooks. */
  static SlurmConf ofController() {
    SlurmConf conf = empty();
    Matcher line =
        SHOWN.matcher(
            SlurmCommands.SYSTEM
                .run("scontrol", "show", "config")
                .outOrFail()
                .replace("(null)", ""));
    while (line.find()) {
      conf.lines.add(
          new Line(
              Path.of(""),
              new LinkedHashMap<>(
                  Map.of(line.group(1).toLowerCase(Locale.ROOT), line.group(2).strip()))));
    }
    return conf;
  }

  /** The lines that set a key. */
  List<Line> with(String key) {
    return lines.stream()
        .filter(line -> line.settings().containsKey(key.toLowerCase(Locale.ROOT)))
        .toList();
  }

  /** Every value of a key, in order. */
  List<String> all(String key) {
    return with(key).stream().map(line -> line.get(key)).toList();
  }

  /** The value that counts where Slurm takes one, or the empty text. */
  String last(String key) {
    return all(key).isEmpty() ? "" : all(key).getLast();
  }

  /** A node's {@code Gres}; empty if no line names the node, as none does a dynamic one. */
  Optional<String> gresOf(String node) {
    String byDefault = "";
    for (Line line : lines) {
      String gres = line.settings().getOrDefault("gres", byDefault);
      if (line.startsWith("NodeName") && line.get("NodeName").equalsIgnoreCase("DEFAULT")) {
        byDefault = gres;
      } else if (line.isForNode(node)) {
        return Optional.of(gres);
      }
    }
    return Optional.empty();
  }

  private void add(Path file, Source source, int depth) throws IOException {
    if (depth > MAX_INCLUDE_DEPTH) {
      throw new Failure(file + " includes itself; mend its Include line");
    }
    files.add(file);
    String text =
        source.text(file).replaceAll("(?<!\\\\)#[^\\n]*", "").replaceAll(CONTINUATION, "");
    for (String line : text.lines().map(String::strip).toList()) {
      Matcher include = INCLUDE.matcher(line);
      if (include.lookingAt()) {
        String name = include.group(1).replace("%c", last("ClusterName").toLowerCase(Locale.ROOT));
        add(files.getFirst().resolveSibling(name), source, depth + 1);
        continue;
      }
      SequencedMap<String, String> settings = new LinkedHashMap<>();
      for (Matcher setting = SETTING.matcher(line); setting.find(); ) {
        settings.put(
            setting.group(1).toLowerCase(Locale.ROOT),
            requireNonNullElse(setting.group(2), setting.group(3)));
      }
      if (!settings.isEmpty()) {
        lines.add(new Line(file, settings));
      }
    }
  }
}
