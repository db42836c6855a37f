package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.gridengine.AccountingRecord.Field;
import org.gpuacct.schedulers.history.HistoryFile;
import org.jspecify.annotations.Nullable;

/** What {@code qacct -j} prints: a rule, and then a line for each field of a record. */
final class QacctText {
  private static final Pattern RULE = Pattern.compile("(?m)^['\"]?={20,}");
  private static final Pattern NAMED = Pattern.compile("([a-z_.]+)(?:[\\s,;]+(.*))?");
  private static final Pattern MONTH_FIRST = Pattern.compile("^(\\d\\d)/(\\d\\d)/(\\d{4})");
  private static final Pattern SIZE = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,9})?)([KMGT]?)B?");
  private static final Map<Field, String> OTHER_NAMES =
      Map.of(Field.JOB_NAME, "jobname", Field.JOB_NUMBER, "jobnumber", Field.TASK_NUMBER, "taskid");

  private final HistoryFile file;
  private final Consumer<AccountingRecord> reader;
  private final Map<String, String> fields = new HashMap<>();
  private long firstLine;

  QacctText(HistoryFile file, Consumer<AccountingRecord> reader) {
    this.file = file;
    this.reader = reader;
  }

  static boolean isOne(String head) {
    return head.contains("jobnumber") && head.contains("qname");
  }

  void read() {
    file.eachPlainLine(
        line -> {
          Matcher field = NAMED.matcher(line.strip());
          if (RULE.matcher(line).find() || line.startsWith("qname")) {
            finish();
          }
          if (field.matches()) {
            firstLine = fields.isEmpty() ? file.lines().number() : firstLine;
            fields.putIfAbsent(field.group(1), requireNonNullElse(field.group(2), "").strip());
          }
        });
    finish();
  }

  private void finish() {
    try {
      if (fields.containsKey("qname") || fields.containsKey("jobnumber")) {
        add();
      }
    } catch (BadLine e) {
      file.skipped().add(firstLine, Failure.reason(e));
    }
    fields.clear();
  }

  private void add() {
    if (!fields.keySet().containsAll(List.of("jobnumber", "start_time", "end_time", "slots"))) {
      throw new BadLine("the record that begins there is cut off");
    }
    // Univa's releases name the requests otherwise, and old ones leave them out.
    if (fields.containsKey("hard_resources")) {
      fields.putIfAbsent("category", "-l " + fields.get("hard_resources"));
    }
    if (!fields.containsKey("category")) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "this qacct does not print what jobs asked for; import $SGE_ROOT/$SGE_CELL/common/accounting instead");
      return;
    }
    long startMs = timeMs("start_time", 0);
    long endMs = timeMs("end_time", startMs);
    reader.accept(
        AccountingRecord.ofNamed(
            field -> {
              String value =
                  fields.get(
                      OTHER_NAMES.getOrDefault(field, field.name().toLowerCase(Locale.ROOT)));
              return switch (field) {
                case START_TIME -> String.valueOf(startMs);
                case END_TIME -> String.valueOf(endMs);
                case TASK_NUMBER -> String.valueOf(KeyValues.count(value));
                case FAILED, EXIT_STATUS -> value == null ? null : value.split("\\D", 2)[0];
                case MAXVMEM -> bytes(requireNonNullElse(value, ""));
                default -> value;
              };
            }));
  }

  /** 0 for a job that never started. */
  private long timeMs(String name, long notBeforeMs) {
    String text = fields.getOrDefault(name, "");
    return text.equals("-/-")
        ? 0
        : file
            .timestamps()
            .meaningsOfCellMs(MONTH_FIRST.matcher(text).replaceFirst("$3-$1-$2"))
            .stream()
            .filter(ms -> ms >= notBeforeMs)
            .findFirst()
            .orElseThrow(
                () ->
                    new BadLine(
                        "the record that begins there has no " + name + " that can be right"));
  }

  private static @Nullable String bytes(String text) {
    Matcher size = SIZE.matcher(text);
    return size.matches()
        ? String.valueOf(
            Math.round(
                Double.parseDouble(size.group(1)) * Math.pow(1024, " KMGT".indexOf(size.group(2)))))
        : null;
  }
}
