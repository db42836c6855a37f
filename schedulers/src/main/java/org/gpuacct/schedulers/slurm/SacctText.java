package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.schedulers.history.CellSplitter;
import org.gpuacct.schedulers.history.HistoryFile;

/**
 * The table of {@code sacct --parsable}, with any delimiter, or as a spreadsheet has saved it.
 * sacct quotes nothing, so a job's own text may hold delimiters and line breaks.
 */
final class SacctText {
  private static final List<String> NEEDED = List.of("JobID", "User", "Start", "End", "AllocTRES");

  /** The fields in which delimiters are looked for when a line has too many. */
  private static final List<String> FREE =
      List.of(
          "jobname",
          "submitline",
          "constraints",
          "comment",
          "admincomment",
          "workdir",
          "alloctres");

  private static final Pattern DELIMITER = Pattern.compile("\\w[\"' ]*([^\\w\"' ]+)");
  private static final int MOST_LINES_IN_RECORD = 1_000;

  private final HistoryFile file;
  private final Consumer<Map<String, String>> reader;
  private final List<String> pending = new ArrayList<>();
  private final String header;
  private final String delimiter;
  private final boolean mayQuote;
  private List<String> columns;
  private long pendingLine;
  private boolean hasBegun;

  SacctText(HistoryFile file, Consumer<Map<String, String>> reader) {
    this.file = file;
    this.reader = reader;
    List<String> given = file.options().hints().columns();
    header = file.input().head().lines().filter(SacctText::isHeader).findFirst().orElse("");
    Matcher between = DELIMITER.matcher(header);
    delimiter =
        between.find()
            ? between.group(1)
            : Stream.of("|#", "|", "\t", ";")
                .filter(file.input().head()::contains)
                .findFirst()
                .orElse(",");
    mayQuote = !delimiter.startsWith("|") || header.contains("\"");
    columns = names(given.isEmpty() ? split(header) : given);
    hasBegun = header.isEmpty();
  }

  void read() {
    String head = file.input().head();
    if (head.isBlank()) {
      return;
    }
    if (head.contains("\n-------") || head.contains("\r-------")) {
      throw file.input()
          .refusal(
              "has columns of a fixed width, in which sacct cuts values off; "
                  + Sacct.HOW_TO_GET_ONE);
    }
    if (header.isEmpty() && file.options().hints().columns().isEmpty()) {
      throw file.input()
          .refusal(
              "has no header with sacct's fields; name them as for sacct's -o, with --columns JobID,User,…, or "
                  + Sacct.HOW_TO_GET_ONE);
    }
    checkColumns();
    file.eachLine(this::add);
    dropPending();
    if (!file.lines().isEnded() && !columns.getLast().matches("jobname|")) {
      file.note("its last line has no end, so its last cell may have been cut off");
    }
  }

  private void checkColumns() {
    List<String> missing =
        NEEDED.stream()
            .filter(name -> !columns.contains(name.toLowerCase(Locale.ROOT)))
            .filter(name -> !(name.equals("JobID") && columns.contains("jobidraw")))
            .toList();
    if (!missing.isEmpty()) {
      throw file.input()
          .refusal(
              "lacks the "
                  + (missing.size() == 1 ? "field " : "fields ")
                  + String.join(", ", missing)
                  + "; "
                  + Sacct.HOW_TO_GET_ONE);
    }
  }

  private void add(String line) {
    if (isHeader(line)
        && (line.equals(header)
            || line.startsWith(header.substring(0, Math.min(5, header.length()))))) {
      dropPending();
      columns = file.options().hints().columns().isEmpty() ? names(split(line)) : columns;
      checkColumns();
      hasBegun = true;
      file.recognise();
    } else if (cellCount(line) >= columns.size()) {
      dropPending();
      take(line);
    } else if (hasBegun && (!pending.isEmpty() || !line.isBlank())) {
      pendingLine = pending.isEmpty() ? file.lines().number() : pendingLine;
      pending.add(line);
      String joined = String.join("\n", pending);
      if (cellCount(joined) >= columns.size()) {
        pending.clear();
        take(joined);
      } else if (pending.size() == MOST_LINES_IN_RECORD) {
        dropPending();
      }
    }
  }

  private void take(String text) {
    List<String> cells = new ArrayList<>(split(text));
    while (cells.size() > columns.size() && cells.getLast().isEmpty()) {
      cells.removeLast();
    }
    if (cells.stream().allMatch(String::isEmpty)) {
      return;
    }
    BadLine fault = new BadLine("it has " + cells.size() + " cells, not " + columns.size());
    for (int free :
        cells.size() == columns.size()
            ? List.of(0)
            : FREE.stream().map(columns::indexOf).filter(at -> at >= 0).toList()) {
      try {
        reader.accept(record(cells, free));
        return;
      } catch (BadLine e) {
        fault = e;
      }
    }
    if (hasBegun) {
      throw fault;
    }
  }

  /** The cells that are too many belong to the column at a position. */
  private Map<String, String> record(List<String> cells, int free) {
    int extra = cells.size() - columns.size();
    Map<String, String> record = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      record.putIfAbsent(
          columns.get(i),
          i == free
              ? String.join(delimiter, cells.subList(i, i + extra + 1))
              : cells.get(i < free ? i : i + extra));
    }
    return record;
  }

  /** A quote that never closes may just be part of a job's name. */
  private void dropPending() {
    if (pending.isEmpty()) {
      return;
    }
    String first = pending.getFirst();
    pending.clear();
    try {
      if (split(first).size() < columns.size()) {
        throw new BadLine(
            "it has too few cells, as a line that is cut off or the rest of a job's name has");
      }
      take(first);
    } catch (BadLine e) {
      file.skipped().add(pendingLine, e, first);
    }
  }

  private int cellCount(String text) {
    // A spreadsheet's cell may go on in the next line.
    if (mayQuote
        && text.contains(delimiter + "\"")
        && text.chars().filter(c -> c == '"').count() % 2 == 1) {
      return 0;
    }
    try {
      return split(text).size();
    } catch (BadLine openQuote) {
      return 0;
    }
  }

  private List<String> split(String text) {
    return mayQuote && delimiter.length() == 1
        ? CellSplitter.of(text, delimiter.charAt(0))
        : Stream.of(text.split(Pattern.quote(delimiter), -1)).map(String::strip).toList();
  }

  /** A field may have its width behind it, as in sacct's own option. */
  private static List<String> names(List<String> headings) {
    List<String> names =
        new ArrayList<>(
            headings.stream()
                .map(name -> name.toLowerCase(Locale.ROOT).replaceAll("%.*|[\\s_]", ""))
                .toList());
    while (names.size() > 1 && names.getLast().isEmpty()) {
      names.removeLast();
    }
    return names;
  }

  private static boolean isHeader(String line) {
    return line.chars().noneMatch(Character::isDigit)
        && Stream.of(line.toLowerCase(Locale.ROOT).split("\\W+", -1))
                .filter(word -> word.matches("job_?id(raw)?|user|start|end|state|alloctres"))
                .count()
            >= 2;
  }
}
