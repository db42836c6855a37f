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
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.WrittenTime;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Suspension;
import org.gpuacct.model.TimeRange;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.OpenRuns;
import org.gpuacct.schedulers.history.RecordedUsage;

/** The server's accounting log, in which an E record ends a job and an R record one of its runs. */
final class AccountingLog {
  private static final Pattern LINE =
      Pattern.compile(
          "(?s)\\s*(\\d[\\d/.,: APMTapm-]{4,40}?)([;,\\t])(\\w)\\2([^;,\\t]*)(?:\\2(.*))?");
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

  private static final Pattern OTHER_NAME =
      Pattern.compile("(?i) Resource_List\\.(\\w*gpus?)=[1-9]\\d*(?!\\S)");
  private static final DateTimeFormatter WRITTEN =
      DateTimeFormatter.ofPattern("M/d/yyyy H:mm[:ss][.SSSSSS]", Locale.ROOT);
  private static final long ZONE_STEP_MS = 15 * 60_000;

  private final HistoryFile file;
  private final Set<String> deleted = new HashSet<>();

  private AccountingLog(HistoryFile file) {
    this.file = file;
  }

  static void read(HistoryFile file) {
    file.refuseIfTooLong(
        line -> line.contains(";E;") && line.contains("gpus=") && !line.contains("gpus=0"));
    file.eachPlainLine(new AccountingLog(file)::add);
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
    String type = record.group(3);
    String id = record.group(4);
    boolean isArray = id.contains("[]");
    if (type.equals("D")) {
      deleted.add(id);
    } else if (type.equals("S") && !isArray) {
      file.noteStart();
      QstatJob job = new QstatJob(id, fields(line));
      if (job.gpuCount() > 0) {
        file.openRuns().begin(id, start(job), line);
      }
    } else if (type.matches("[zr]")) {
      file.openRuns()
          .of(id)
          .filter(run -> type.equals(run.marksMs().size() % 2 == 0 ? "z" : "r"))
          .ifPresent(run -> run.marksMs().add(writtenMs(line)));
    } else if (type.matches("[ER]") && isArray) {
      file.pass(HistoryFile.LeftOut.PART);
    } else if (type.matches("[ER]")) {
      if (!file.lines().isEnded()
          && !line.matches("(?s).* (run_count=|resources_used.walltime=\\d+:\\d\\d:\\d\\d).*")) {
        throw new BadLine("it is cut off");
      }
      Map<String, String> fields = fields(line);
      fields.put("job_state", type.equals("E") ? "F" : "Q");
      fields.put("substate", deleted.remove(id) ? "91" : "");
      if (type.equals("R") && !fields.containsKey("mtime")) {
        completeByItsStart(id, fields, line);
      }
      add(new QstatJob(id, fields), line);
    }
  }

  private Map<String, String> fields(String line) {
    String resource = file.options().resource();
    String text =
        resource == null
            ? line
            : line.replaceAll("(?<=[:.])" + Pattern.quote(resource) + "=", "ngpus=");
    Map<String, String> fields = new HashMap<>();
    PAIR.matcher(message(text))
        .results()
        .forEach(
            pair ->
                fields.putIfAbsent(
                    IN_QSTAT.getOrDefault(pair.group(1), pair.group(1)),
                    requireNonNullElse(
                        pair.group(2),
                        requireNonNullElse(pair.group(3), requireNonNullElse(pair.group(4), "")))));
    return fields;
  }

  private static String message(String line) {
    Matcher record = LINE.matcher(line);
    return record.matches() ? requireNonNullElse(record.group(5), "") : "";
  }

  private static String start(QstatJob job) {
    return job.attributes().getOrDefault("stime", "0");
  }

  /** Torque's record of a rerun has little more than the time at which it was written. */
  private void completeByItsStart(String id, Map<String, String> fields, String line) {
    OpenRuns.Run run = file.openRuns().of(id).orElse(null);
    Long startSeconds = run == null ? null : KeyValues.number(run.start());
    if (run != null && startSeconds != null) {
      fields(run.line()).forEach(fields::putIfAbsent);
      fields.put(
          "mtime", String.valueOf(startSeconds + (writtenMs(line) - writtenMs(run.line())) / 1000));
    }
  }

  /** As if the server's zone were UTC. */
  private static long writtenMs(String line) {
    Matcher record = LINE.matcher(line);
    String time = record.matches() ? record.group(1) : "";
    try {
      return LocalDateTime.parse(time, WRITTEN).toEpochSecond(ZoneOffset.UTC) * 1000;
    } catch (DateTimeParseException resaved) {
      return WrittenTime.typed(time, ZoneOffset.UTC)
          .orElseThrow(() -> new BadLine("its time cannot be read"))
          .toEpochMilli();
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
    List<TimeRange> away = new ArrayList<>();
    for (int i = 0; i < marksMs.size(); i += 2) {
      away.add(
          new TimeRange(
              Math.max(job.startMs(), marksMs.get(i) - zoneMs),
              Math.min(endMs, i + 1 < marksMs.size() ? marksMs.get(i + 1) - zoneMs : endMs)));
    }
    away.removeIf(spell -> spell.lengthMs() <= 0);
    return Suspension.ofAway(away);
  }

  private void add(QstatJob job, String line) {
    if (!job.attributes().containsKey("mtime") && !job.isFinished()) {
      file.pass(
          HistoryFile.LeftOut.START_UNKNOWN,
          "a rerun's record has no times, and its start is in an earlier log; import the logs together, oldest first");
      return;
    }
    if (!job.attributes().containsKey("mtime")) {
      throw new BadLine("it has no end");
    }
    if (start(job).equals("0")) {
      file.pass(HistoryFile.LeftOut.NOT_STARTED);
      return;
    }
    if (job.gpuCount() == 0) {
      passWithoutGpus(job, line);
      return;
    }
    Optional<OpenRuns.Run> begun = file.openRuns().end(job.id(), start(job));
    JobFacts facts =
        job.runs(file.options().cluster().apply(""), List.of()).stream()
            .findFirst()
            .orElseThrow(() -> new BadLine("its id or one of its times cannot be read"));
    Attempt attempt = facts.attempt();
    AttemptKey key = attempt.key();
    file.add(
        (job.attributes().containsKey("run_count")
                ? facts
                : facts.of(
                    attempt.withKey(
                        new AttemptKey(key.cluster(), key.rawId(), null, key.submitMs()))))
            .suspended(begun.map(run -> suspension(facts, run.marksMs(), line)).orElse(null)),
        job.places(),
        recorded(facts, name -> job.attributes().getOrDefault("resources_used." + name, "")),
        Stream.of("gpu_type", "gpu_model")
            .flatMap(name -> Stream.ofNullable(job.attributes().get("Resource_List." + name)))
            .limit(1)
            .map(model -> new PastJob.Gpus(model, attempt.gpuCount(), 1))
            .toList());
  }

  private void passWithoutGpus(QstatJob job, String line) {
    Matcher other = OTHER_NAME.matcher(line);
    if (file.options().resource() == null && other.find()) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "some jobs asked for "
              + other.group(1)
              + "; if that counts GPUs, give --resource "
              + other.group(1)
              + ", and else --resource ngpus");
    } else if (job.attributes().keySet().stream()
        .noneMatch(name -> name.matches("exec_vnode|Resource_List\\..*"))) {
      file.pass(
          HistoryFile.LeftOut.GPUS_UNKNOWN,
          "some records list no resources, so their GPUs are unknown; use the server's own log");
    } else {
      file.pass(HistoryFile.LeftOut.NO_GPUS);
    }
  }

  /** Altair's hook for DCGM writes lists such as {@code node1:(gpu0:80%+gpu1:70%)}. */
  private static RecordedUsage recorded(JobFacts job, UnaryOperator<String> used) {
    DoubleSummaryStatistics pct =
        PERCENT
            .matcher(used.apply("GPU_smUtilization_average_per_node_gpu"))
            .results()
            .mapToDouble(one -> Double.parseDouble(one.group(1)))
            .summaryStatistics();
    RecordedUsage recorded =
        pct.getCount() == 0 || !used.apply("gpu_pct").isEmpty()
            ? RecordedUsage.ofOwn(used)
            : new RecordedUsage(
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
