package org.gpuacct.schedulers.pbs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.Spell;
import org.gpuacct.core.Suspension;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.Recorded;
import org.jspecify.annotations.Nullable;

/** The server's accounting log, in which an E record ends a job and an R record one of its runs. */
final class AccountingLog {
  private static final Pattern LINE =
      Pattern.compile("(?s)\\s*\\d\\d/\\d\\d/\\d{4} [\\d:.]+;(\\w);([^;]*);(.*)");
  private static final Pattern PAIR =
      Pattern.compile("(?<!\\S)([\\w.]++)=(?:\"([^\"]*+)\"|'([^']*+)'|(\\S*+))");

  /** The log's names for what qstat calls otherwise. */
  private static final Map<String, String> IN_QSTAT =
      Map.of(
          "user",
          "euser",
          "account",
          "Account_Name",
          "jobname",
          "Job_Name",
          "start",
          "stime",
          "end",
          "mtime");

  private static final Pattern PERCENT = Pattern.compile("(\\d{1,3}(?:\\.\\d{1,9})?)%");
  private static final Pattern BYTES =
      Pattern.compile("(?i)(\\d{1,15}(?:\\.\\d{1,9})?)([kmgt]?)b\\b");

  private static final DateTimeFormatter WRITTEN =
      DateTimeFormatter.ofPattern("MM/dd/yyyy HH:mm:ss", Locale.ROOT);
  private static final long ZONE_STEP_MS = 15 * 60_000;

  private final HistoryFile file;
  private final Set<String> deleted = new HashSet<>();

  private AccountingLog(HistoryFile file) {
    this.file = file;
  }

  static void read(HistoryFile file) {
    file.eachLine(new AccountingLog(file)::add);
    file.require(
        "an accounting log of PBS",
        "the server keeps one for each day in PBS_HOME/server_priv/accounting");
  }

  private void add(String line) {
    Matcher record = LINE.matcher(line);
    if (!record.matches()) {
      if (line.isBlank()) {
        return;
      }
      throw new BadLine("it does not start with a time, a type and a job");
    }
    file.recognise();
    String type = record.group(1);
    String id = record.group(2);
    Map<String, List<Long>> marks = file.options().marks();
    if (type.equals("D")) {
      deleted.add(id);
    } else if (type.equals("S")) {
      marks.put(id, new ArrayList<>());
    } else if (type.matches("[zr]")) {
      List<Long> times = marks.computeIfAbsent(id, _ -> new ArrayList<>());
      if (type.equals(times.size() % 2 == 0 ? "z" : "r")) {
        times.add(writtenMs(line));
      }
    } else if (type.matches("[ER]") && !id.contains("[]")) {
      if (!file.lines().isEnded() && !line.contains(" run_count=")) {
        throw new BadLine("it is cut off");
      }
      Map<String, String> fields =
          new HashMap<>(
              Map.of(
                  "job_state",
                  type.equals("E") ? "F" : "Q",
                  "substate",
                  deleted.remove(id) ? "91" : ""));
      PAIR.matcher(record.group(3))
          .results()
          .forEach(
              pair ->
                  fields.putIfAbsent(
                      IN_QSTAT.getOrDefault(pair.group(1), pair.group(1)),
                      requireNonNullElse(
                          pair.group(2),
                          requireNonNullElse(
                              pair.group(3), requireNonNullElse(pair.group(4), "")))));
      add(new QstatJob(id, fields), marks.remove(id), line);
    }
  }

  /** As if the server's zone were UTC. */
  private static long writtenMs(String line) {
    try {
      return LocalDateTime.parse(line.strip().substring(0, 19), WRITTEN)
              .toEpochSecond(ZoneOffset.UTC)
          * 1000;
    } catch (DateTimeParseException | IndexOutOfBoundsException e) {
      throw new BadLine("its time cannot be read");
    }
  }

  /**
   * A suspended job gives its GPUs back. The line that tells of the end shows the server's zone.
   *
   * @param marksMs when it was suspended and resumed, in turn
   */
  private static Suspension suspension(JobFacts job, List<Long> marksMs, String line) {
    long endMs = requireNonNull(job.endMs());
    long zoneMs =
        marksMs.isEmpty()
            ? 0
            : ZONE_STEP_MS * Math.round((double) (writtenMs(line) - endMs) / ZONE_STEP_MS);
    List<Spell> away = new ArrayList<>();
    for (int i = 0; i < marksMs.size(); i += 2) {
      away.add(
          new Spell(
              Math.max(job.startMs(), marksMs.get(i) - zoneMs),
              Math.min(endMs, i + 1 < marksMs.size() ? marksMs.get(i + 1) - zoneMs : endMs)));
    }
    away.removeIf(spell -> spell.lengthMs() <= 0);
    return Suspension.ofAway(away);
  }

  private void add(QstatJob job, @Nullable List<Long> marksMs, String line) {
    if (!job.attributes().containsKey("mtime")) {
      throw new BadLine("it has no end");
    }
    if (job.gpuCount() == 0 || job.attributes().getOrDefault("stime", "0").equals("0")) {
      file.pass(job.gpuCount() == 0 ? HistoryFile.Passed.NO_GPUS : HistoryFile.Passed.NOT_STARTED);
      return;
    }
    JobFacts facts =
        job.runs(file.options().cluster().apply(""), List.of()).stream()
            .findFirst()
            .orElseThrow(() -> new BadLine("its id or one of its times cannot be read"));
    file.add(
        facts.suspended(marksMs == null ? null : suspension(facts, marksMs, line)),
        job.places(),
        recorded(facts, name -> job.attributes().getOrDefault("resources_used." + name, "")));
  }

  /** Altair's hook for DCGM writes lists such as {@code node1:(gpu0:80%+gpu1:70%)}. */
  private static Recorded recorded(JobFacts job, UnaryOperator<String> used) {
    DoubleSummaryStatistics pct =
        PERCENT
            .matcher(used.apply("GPU_smUtilization_average_per_node_gpu"))
            .results()
            .mapToDouble(one -> Double.parseDouble(one.group(1)))
            .summaryStatistics();
    Recorded recorded =
        pct.getCount() == 0 || !used.apply("gpu_pct").isEmpty()
            ? Recorded.ofOwn(used)
            : new Recorded(
                pct.getAverage(),
                pct.getCount() * (requireNonNull(job.endMs()) - job.startMs()) / 1e3,
                null,
                null);
    return recorded.orMemoryPeak(
        BYTES
            .matcher(
                used.apply("gpu_memory_peak")
                    + " "
                    + used.apply("GPU_maxGpuMemoryUsed_per_node_gpu"))
            .results()
            .map(
                one ->
                    Double.parseDouble(one.group(1))
                        * Math.pow(
                            1024, " kmgt".indexOf(one.group(2).toLowerCase(Locale.ROOT)) - 2))
            .reduce(Math::max)
            .orElse(null));
  }
}
