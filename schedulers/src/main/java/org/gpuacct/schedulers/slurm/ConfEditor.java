package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Puts gpuacct's settings into slurm.conf and the files that it includes, or takes them out. Every
 * other byte stays, whatever the files' encoding.
 */
final class ConfEditor {
  private static final String BACKUP_ENDING = ".before-gpuacct";

  private final Path main;
  private final Map<Path, String> texts = new LinkedHashMap<>();

  ConfEditor(Path main) throws IOException {
    this.main = main;
    for (Path file : SlurmConf.read(main).files()) {
      texts.put(file, Files.readString(file, ISO_8859_1));
    }
  }

  /** As they are after the edits so far. */
  SlurmConf settings() throws IOException {
    return SlurmConf.read(
        main, file -> new String(requireNonNull(texts.get(file)).getBytes(ISO_8859_1), UTF_8));
  }

  /**
   * Gives each line of a file as it is without gpuacct: the empty text for one of its own, and the
   * site's setting for one that took its place.
   */
  static UnaryOperator<String> undoing(SlurmConf conf, List<String> lines) {
    int at = lines.indexOf(HookPlan.FLAGS_COMMENT) + 1;
    String flagsLine = at > 0 && at < lines.size() ? lines.get(at) : null;
    return line -> {
      if (line.startsWith(HookPlan.COMMENT)) {
        return "";
      }
      String rest = line;
      for (String key : HookPlan.KEYS) {
        for (String glob : conf.all(key)) {
          String own = HookPlace.siteOf(glob).orElse(null);
          if (own != null && rest.contains(glob)) {
            rest =
                replace(
                    rest,
                    key,
                    value -> !value.equals(glob) ? value : conf.all(key).contains(own) ? "" : own);
          }
        }
      }
      return !line.equals(flagsLine)
          ? rest
          : replace(
              rest,
              HookPlan.FLAGS,
              value -> {
                String own = value.replaceFirst("(^|,)Alloc$", "");
                return conf.all(HookPlan.FLAGS).contains(own) ? "" : own;
              });
    };
  }

  void undo() throws IOException {
    SlurmConf conf = settings();
    texts.replaceAll(
        (_, text) -> {
          UnaryOperator<String> edit = undoing(conf, text.lines().map(String::strip).toList());
          return lines(text).stream()
              .map(
                  line -> {
                    String edited = edit.apply(line.strip());
                    return edited.equals(line.strip())
                        ? line
                        : edited.isEmpty() ? "" : line.replace(line.strip(), edited);
                  })
              .collect(Collectors.joining());
        });
  }

  void make(HookPlan.Change change) throws IOException {
    String text = requireNonNull(texts.get(main));
    String end = text.contains("\r\n") ? "\r\n" : "\n";
    String own = change.comment() + end + change.setting() + end;
    switch (change.place()) {
      case FIRST -> texts.put(main, own + text);
      case LAST -> texts.put(main, text + (text.isEmpty() || text.endsWith("\n") ? "" : end) + own);
      case INSTEAD_OF_THE_SITES -> replaceSites(change, end);
    }
  }

  /** Each file that changes is first copied. Returns those files. */
  List<Path> save() throws IOException {
    List<Path> changed = new ArrayList<>();
    for (Map.Entry<Path, String> file : texts.entrySet()) {
      Path path = file.getKey();
      if (!Files.readString(path, ISO_8859_1).equals(file.getValue())) {
        Files.copy(
            path,
            backupOf(path),
            StandardCopyOption.REPLACE_EXISTING,
            StandardCopyOption.COPY_ATTRIBUTES);
        // In place, which keeps its owner, its links and a mount on it.
        Files.writeString(path, file.getValue(), ISO_8859_1);
        changed.add(path);
      }
    }
    return changed;
  }

  static Path backupOf(Path file) {
    return Path.of(file + BACKUP_ENDING);
  }

  private void replaceSites(HookPlan.Change change, String end) throws IOException {
    SlurmConf.Line sites = settings().with(change.key()).getLast();
    String value = new String(change.value().getBytes(UTF_8), ISO_8859_1);
    List<String> lines = new ArrayList<>(lines(requireNonNull(texts.get(sites.file()))));
    for (int i = lines.size() - 1; i >= 0; i--) {
      String joined = lines.get(i).replaceAll(SlurmConf.CONTINUATION, "");
      String edited = replace(joined, change.key(), _ -> value);
      if (!edited.equals(joined)) {
        lines.set(i, change.comment() + end + edited);
        break;
      }
    }
    texts.put(sites.file(), String.join("", lines));
  }

  /** With their ends. One that goes on after a backslash is one. */
  private static List<String> lines(String text) {
    List<String> lines = new ArrayList<>();
    for (String line : text.split("(?<=\n)", -1)) {
      boolean goesOn =
          !lines.isEmpty() && lines.getLast().matches("(?s)[^#]*" + SlurmConf.CONTINUATION);
      lines.add(goesOn ? lines.removeLast() + line : line);
    }
    return lines;
  }

  /** Changes a key's value in a line; the empty text takes the setting out. */
  private static String replace(String line, String key, UnaryOperator<String> edit) {
    Matcher setting =
        Pattern.compile("(?i)^([^#]*?)(?<!\\S)(" + key + "[ \\t]*=[ \\t]*\"?)([^\\s\"#]*)(\"?)")
            .matcher(line);
    if (!setting.find()) {
      return line;
    }
    String value = edit.apply(setting.group(3));
    String rest = line.substring(setting.end());
    return value.isEmpty()
        ? (setting.group(1) + rest).strip()
        : setting.group(1) + setting.group(2) + value + setting.group(4) + rest;
  }
}
