package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Programs;

/** The settings in slurm.conf and the files that it includes. No daemon has to run. */
record SlurmConf(Map<String, List<String>> settings) {
  private static final List<String> USUAL_PLACES =
      List.of(
          "/etc/slurm/slurm.conf",
          "/etc/slurm-llnl/slurm.conf",
          "/usr/local/etc/slurm.conf",
          "/run/slurm/conf/slurm.conf");
  private static final Pattern SETTING = Pattern.compile("(\\w+)\\s*=\\s*(?:\"([^\"]*)\"|(\\S*))");
  private static final Pattern SHOWN = Pattern.compile("(?m)^(\\w+)(?:\\[\\d+])? *=(.*)");
  private static final Pattern INCLUDE = Pattern.compile("(?i)include\\s+(\\S+)");
  private static final int MAX_INCLUDE_DEPTH = 16;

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

  static long lastChangeMs() {
    return find()
        .map(
            conf ->
                Math.max(
                    conf.toFile().lastModified(),
                    conf.resolveSibling("gres.conf").toFile().lastModified()))
        .orElse(0L);
  }

  static SlurmConf read(Path file) throws IOException {
    SlurmConf conf = new SlurmConf(new HashMap<>());
    conf.add(file, file, 0);
    return conf;
  }

  /** The settings that the controller runs with. From 24.05 on it numbers its hooks. */
  static SlurmConf ofController() {
    SlurmConf conf = new SlurmConf(new HashMap<>());
    Matcher line =
        SHOWN.matcher(
            SlurmCommands.run("scontrol", "show", "config").outOrFail().replace("(null)", ""));
    while (line.find()) {
      conf.put(line.group(1), line.group(2).strip());
    }
    return conf;
  }

  private void put(String key, String value) {
    settings.computeIfAbsent(key.toLowerCase(Locale.ROOT), _ -> new ArrayList<>()).add(value);
  }

  /** Every value of a key, in order. */
  List<String> all(String key) {
    return settings.getOrDefault(key.toLowerCase(Locale.ROOT), List.of());
  }

  /** The value that counts where Slurm takes one, or the empty text. */
  String last(String key) {
    return all(key).isEmpty() ? "" : all(key).getLast();
  }

  private void add(Path file, Path main, int depth) throws IOException {
    if (depth > MAX_INCLUDE_DEPTH) {
      throw new Failure(file + " includes itself; mend its Include line");
    }
    String text =
        new String(Files.readAllBytes(file), UTF_8)
            .replaceAll("(?<!\\\\)#.*", "")
            .replaceAll("\\\\[ \\t]*\\R", "");
    for (String line : text.lines().map(String::strip).toList()) {
      Matcher include = INCLUDE.matcher(line);
      if (include.matches()) {
        add(
            main.resolveSibling(
                include.group(1).replace("%c", last("ClusterName").toLowerCase(Locale.ROOT))),
            main,
            depth + 1);
        continue;
      }
      for (Matcher setting = SETTING.matcher(line); setting.find(); ) {
        put(setting.group(1), requireNonNullElse(setting.group(2), setting.group(3)));
      }
    }
  }
}
