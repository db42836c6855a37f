package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.JsonRecords;
import org.gpuacct.schedulers.history.Recorded;
import tools.jackson.databind.JsonNode;

/** A whole accounting file: with colons, or with a line of JSON for each job. */
final class AccountingHistory {
  /** The position among the colons of what JSON has under a name. */
  private static final Map<String, Integer> POSITIONS =
      Map.ofEntries(
          Map.entry("qname", 0),
          Map.entry("hostname", 1),
          Map.entry("owner", 3),
          Map.entry("job_name", 4),
          Map.entry("job_number", 5),
          Map.entry("start_time", 9),
          Map.entry("end_time", 10),
          Map.entry("failed", 11),
          Map.entry("exit_status", 12),
          Map.entry("ru_nswap", 23),
          Map.entry("ru_msgsnd", 26),
          Map.entry("ru_msgrcv", 27),
          Map.entry("project", 31),
          Map.entry("slots", 34),
          Map.entry("task_number", 35),
          Map.entry("category", 39),
          Map.entry("pe_taskid", 41));

  private static final Pattern USUAL_REQUEST = Pattern.compile("[ ,](n?gpus?)=");

  private final HistoryFile file;

  /** As this host's cell defines it. */
  private final Optional<GpuComplex> local;

  private AccountingHistory(HistoryFile file) {
    this.file = file;
    Cell cell = Cell.find();
    local =
        cell.programs()
            .filter(_ -> file.options().resource() == null && file.options().isPerSlot() == null)
            .map(_ -> cell.run("qconf", "-sc").out())
            .filter(complexes -> complexes.contains("gpu"))
            .map(GpuComplex::parse);
  }

  static void read(HistoryFile file) {
    file.eachLine(new AccountingHistory(file)::add);
    file.require(
        "an accounting file of Grid Engine",
        "that is $SGE_ROOT/$SGE_CELL/common/accounting, or accounting.jsonl");
    if (file.count(HistoryFile.Passed.NO_GPUS) > 0 && file.jobs().isEmpty()) {
      file.note("no job in it asked for a GPU; --resource names a complex that is not called gpu");
    }
  }

  private void add(String line) {
    if (line.isBlank() || line.startsWith("#")) {
      if (line.startsWith("# Version")) {
        file.recognise();
      }
      return;
    }
    String[] cells =
        line.startsWith("{") ? cells(JsonRecords.parse(line)) : line.strip().split(":", -1);
    if (cells.length < Accounting.FIELDS
        || Stream.of(cells[5], cells[9], cells[10], cells[34])
            .anyMatch(cell -> !cell.matches("\\d{1,16}"))) {
      throw new BadLine("it is not a job's " + Accounting.FIELDS + " fields or more");
    }
    file.recognise();
    if (Accounting.timeMs(cells[9]) == 0) {
      file.pass(HistoryFile.Passed.NOT_STARTED);
    } else if (cells[41].equals("NONE")) {
      GpuComplex complex = local.orElseGet(() -> complex(cells));
      if (Accounting.parse(cells, "", complex).isEmpty()) {
        file.pass(HistoryFile.Passed.NO_GPUS);
      } else {
        add(
            Accounting.parse(cells, file.options().cluster().apply(""), complex).orElseThrow(),
            cells);
      }
    }
  }

  /** The record names only the first host of a job that may have had several. */
  private void add(JobFacts job, String[] cells) {
    Double measuredSeconds = Recorded.number(cells[26]);
    file.add(
        job,
        List.of(
            new PastJob.Place(
                cells[1],
                Pairs.count(cells[34]) > 1 ? PastJob.Place.SOME : job.attempt().gpuCount(),
                List.of())),
        requireNonNullElse(measuredSeconds, 0.0) == 0
            ? Recorded.NONE
            : new Recorded(
                Recorded.number(cells[23]), measuredSeconds, Recorded.number(cells[27]), null));
  }

  private GpuComplex complex(String[] cells) {
    Matcher usual = USUAL_REQUEST.matcher(cells[39]);
    String name =
        requireNonNullElse(file.options().resource(), usual.find() ? usual.group(1) : "gpu");
    Boolean isPerSlot = file.options().isPerSlot();
    if (isPerSlot == null
        && Pairs.count(cells[34]) > 1
        && Accounting.parse(cells, "", new GpuComplex(name, false, 0)).isPresent()) {
      throw file.input()
          .refusal(
              "has a job of several slots in line "
                  + file.lines().number()
                  + ", and does not say whether "
                  + name
                  + " counts for each; give --gpus-per slot if `qconf -sc` has it as consumable YES, and else --gpus-per job");
    }
    return new GpuComplex(name, Boolean.TRUE.equals(isPerSlot), 0);
  }

  private static String[] cells(JsonNode job) {
    String[] cells = new String[Accounting.FIELDS];
    Arrays.fill(cells, "NONE");
    POSITIONS.forEach(
        (name, position) -> {
          JsonNode value = job.findPath(name);
          cells[position] =
              value.isValueNode() && !value.isNull()
                  ? value.asString("")
                  : name.equals("task_number") ? "0" : "NONE";
        });
    return cells;
  }
}
