package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.gridengine.AccountingRecord.Field;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.RecordedUsage;

/**
 * A whole accounting file: with colons, with a line of JSON for each job, or as qacct prints it.
 */
final class AccountingHistory {
  private static final Pattern USUAL_REQUEST = Pattern.compile("[ ,](n?gpus?)=");

  private static final Pattern OTHER_REQUEST =
      Pattern.compile("(?i)[ ,]([\\w.]*gpus?(?:_?(?:cards?|count|num))?|cuda)=(?!0|false)");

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
    AccountingHistory history = new AccountingHistory(file);
    file.refuseIfTooLong(line -> line.contains("gpu") && USUAL_REQUEST.matcher(line).find());
    if (QacctText.isOne(file.input().head())) {
      new QacctText(file, history::add).read();
    } else {
      file.eachPlainLine(history::add);
    }
    file.require(
        "an accounting file of Grid Engine",
        "give $SGE_ROOT/$SGE_CELL/common/accounting or accounting.jsonl, or what `qacct -j` prints");
    if (file.count(HistoryFile.LeftOut.NO_GPUS) > 0 && file.jobs().isEmpty()) {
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
    add(
        AccountingRecord.of(line.strip())
            .orElseThrow(
                () ->
                    new BadLine(
                        "it has fewer than a job's " + AccountingRecord.FIELDS + " fields")));
  }

  private void add(AccountingRecord record) {
    if (!hasItsNumbers(record)) {
      throw new BadLine("its job's number, times and slots are not all whole numbers");
    }
    if (!record.hasStarted() || record.isParallelTask()) {
      file.pass(record.hasStarted() ? HistoryFile.LeftOut.PART : HistoryFile.LeftOut.NOT_STARTED);
      return;
    }
    GpuComplex complex = local.orElseGet(() -> complex(record));
    Matcher other = OTHER_REQUEST.matcher(record.get(Field.CATEGORY));
    if (record.gpuCount(complex) > 0) {
      add(record.run(file.options().cluster().apply(""), complex).orElseThrow(), record);
    } else if (file.options().resource() == null && other.find()) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "some jobs asked for "
              + other.group(1)
              + ", which was not read as a count of GPUs; name the complex that is one with --resource");
    } else {
      file.pass(HistoryFile.LeftOut.NO_GPUS);
    }
  }

  /**
   * The record names only the first host of a job that may have had several. The epilog has left
   * its figures in three counters that Linux does not use.
   */
  private void add(JobFacts job, AccountingRecord record) {
    Double measuredSeconds = RecordedUsage.number(record.get(Field.RU_MSGSND));
    file.add(
        job,
        List.of(
            new PastJob.Place(
                record.get(Field.HOSTNAME),
                record.slots() > 1 ? PastJob.Place.SOME : job.attempt().gpuCount(),
                List.of())),
        requireNonNullElse(measuredSeconds, 0.0) == 0
            ? RecordedUsage.NONE
            : new RecordedUsage(
                RecordedUsage.number(record.get(Field.RU_NSWAP)),
                measuredSeconds,
                RecordedUsage.number(record.get(Field.RU_MSGRCV)),
                null),
        List.of());
  }

  private GpuComplex complex(AccountingRecord record) {
    Matcher usual = USUAL_REQUEST.matcher(record.get(Field.CATEGORY));
    String name =
        requireNonNullElse(file.options().resource(), usual.find() ? usual.group(1) : "gpu");
    Boolean isPerSlot = file.options().isPerSlot();
    if (isPerSlot == null
        && record.slots() > 1
        && record.gpuCount(new GpuComplex(name, GpuComplex.Per.JOB, 0)) > 0) {
      throw file.input()
          .refusal(
              "has a job of several slots in line "
                  + file.lines().number()
                  + ", and does not say whether "
                  + name
                  + " counts for each; give --gpus-per slot if `qconf -sc` has it as consumable YES, and else --gpus-per job");
    }
    return new GpuComplex(
        name, Boolean.TRUE.equals(isPerSlot) ? GpuComplex.Per.SLOT : GpuComplex.Per.JOB, 0);
  }

  private static boolean hasItsNumbers(AccountingRecord record) {
    return Stream.of(Field.JOB_NUMBER, Field.START_TIME, Field.END_TIME, Field.SLOTS)
        .allMatch(field -> record.get(field).matches("\\d{1,16}"));
  }
}
