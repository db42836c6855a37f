package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.JobTraits;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.Scheduler;

/** Asks a pool's access points for their GPU jobs, in the queue and in the history. */
final class Schedds {
  private static final String HAS_RUN_ON_GPUS =
      "NumShadowStarts > 0 && (GPUsProvisioned ?: RequestGPUs) > 0";
  private static final String JOB_ID = "strcat(ClusterId, \".\", ProcId)";
  private static final String GPUS = "GPUsProvisioned ?: RequestGPUs";
  private static final String CORES = "CpusProvisioned ?: RequestCpus";
  private static final String PARALLEL_UNIVERSE = "11";
  private static final List<String> COLUMNS =
      List.of(
          JOB_ID,
          GPUS,
          "User",
          "GlobalJobId",
          "NumShadowStarts",
          "AcctGroup",
          "JobBatchName",
          "Cmd",
          "JobStatus",
          "LastJobStatus",
          "ExitCode",
          "ExitBySignal",
          "QDate",
          "JobCurrentStartDate",
          "EnteredCurrentStatus",
          "LastVacateTime",
          CORES,
          "InteractiveJob",
          "JobUniverse");
  private static final int MAX_UNLISTED = 500;

  /** How many of the history's newest records are searched for one job. */
  private static final int MAX_SCANNED = 20_000;

  private Schedds() {}

  static Scheduler.Findings survey(String cluster, long sinceMs, List<AttemptKey> wanted) {
    List<JobFacts> facts = new ArrayList<>();
    String missing = null;
    Map<String, List<AttemptKey>> wantedById =
        wanted.stream().collect(Collectors.groupingBy(AttemptKey::rawId));
    for (Map<String, String> ad :
        CondorCommands.table(List.of("condor_status", "-schedd"), List.of("Name"))) {
      String schedd = ad.getOrDefault("Name", "");
      try {
        rows(schedd, sinceMs, wanted).forEach(row -> facts.addAll(runs(cluster, row, wantedById)));
      } catch (Failure e) {
        missing = schedd + ": " + e.getMessage();
      }
    }
    return new Scheduler.Findings(facts, missing);
  }

  private static List<Map<String, String>> rows(
      String schedd, long sinceMs, List<AttemptKey> wanted) {
    List<Map<String, String>> rows =
        new ArrayList<>(
            CondorCommands.table(
                List.of("condor_q", "-name", schedd, "-allusers", "-constraint", HAS_RUN_ON_GPUS),
                COLUMNS));
    rows.addAll(
        history(
            schedd,
            "-constraint",
            HAS_RUN_ON_GPUS,
            "-since",
            "EnteredCurrentStatus < " + sinceMs / 1000));

    // The history is in the order in which jobs left the queue, which some do long after their end.
    Set<String> listed = rows.stream().map(row -> row.get(JOB_ID)).collect(Collectors.toSet());
    String unlisted =
        wanted.stream()
            .filter(key -> key.rawId().endsWith("#" + schedd))
            .map(JobIds::jobId)
            .filter(id -> !id.isEmpty() && !listed.contains(id))
            .limit(MAX_UNLISTED)
            .collect(Collectors.joining(","));
    if (!unlisted.isEmpty()) {
      String constraint = "stringListMember(" + JOB_ID + ", \"" + unlisted + "\")";
      rows.addAll(
          CondorCommands.table(
              List.of("condor_q", "-name", schedd, "-allusers", "-constraint", constraint),
              COLUMNS));
      rows.addAll(
          history(schedd, "-constraint", constraint, "-scanlimit", String.valueOf(MAX_SCANNED)));
    }
    return rows;
  }

  static List<JobFacts> queued(String cluster, String schedd, String constraint) {
    return CondorCommands.table(
            List.of("condor_q", "-name", schedd, "-allusers", "-constraint", constraint), COLUMNS)
        .stream()
        .flatMap(row -> runs(cluster, row, Map.of()).stream())
        .toList();
  }

  private static List<Map<String, String>> history(String schedd, String... filter) {
    return CondorCommands.table(
        Stream.concat(Stream.of("condor_history", "-name", schedd), Stream.of(filter)).toList(),
        COLUMNS);
  }

  /** The row that a query would give for an ad, whose attributes are asked for in lower case. */
  static Map<String, String> row(UnaryOperator<String> ad) {
    Map<String, String> row = new HashMap<>();
    COLUMNS.forEach(name -> row.put(name, ad.apply(name.toLowerCase(Locale.ROOT))));
    row.put(JOB_ID, ad.apply("clusterid") + "." + ad.apply("procid"));
    row.put(
        GPUS, ad.apply(ad.apply("gpusprovisioned").isEmpty() ? "requestgpus" : "gpusprovisioned"));
    return row;
  }

  /** An ad describes a job's latest run. Of the earlier ones, it tells only that they are over. */
  static List<JobFacts> runs(
      String cluster, Map<String, String> row, Map<String, List<AttemptKey>> wantedById) {
    UnaryOperator<String> cell = name -> row.getOrDefault(name, "");
    Function<String, Long> timeMs =
        name -> requireNonNullElse(Pairs.number(cell.apply(name)), 0L) * 1000;
    String account = cell.apply("AcctGroup").isEmpty() ? null : cell.apply("AcctGroup");
    BiFunction<String, Integer, Optional<Attempt>> attempt =
        (starts, gpus) ->
            JobIds.attempt(
                cluster,
                cell.apply(JOB_ID),
                cell.apply("User"),
                cell.apply("GlobalJobId"),
                starts,
                account,
                gpus);
    Attempt latest =
        attempt.apply(cell.apply("NumShadowStarts"), Pairs.count(cell.apply(GPUS))).orElse(null);
    long startMs = timeMs.apply("JobCurrentStartDate");
    if (latest == null || startMs <= 0) {
      return List.of();
    }
    String name =
        cell.apply("JobBatchName").isEmpty()
            ? cell.apply("Cmd").replaceFirst(".*/", "")
            : cell.apply("JobBatchName");

    List<JobFacts> runs = new ArrayList<>();
    for (AttemptKey key : wantedById.getOrDefault(latest.key().rawId(), List.of())) {
      if (key.run() != null && key.run() < requireNonNullElse(latest.key().run(), 0)) {
        attempt
            .apply(String.valueOf(key.run() + 1), 0)
            .ifPresent(
                earlier ->
                    runs.add(
                        new JobFacts(
                            earlier,
                            name,
                            JobState.REQUEUED,
                            timeMs.apply("QDate"),
                            startMs,
                            false)));
      }
    }
    JobState state = state(cell);
    long vacatedMs = timeMs.apply("LastVacateTime");
    long endMs =
        state.mayRerun() && vacatedMs >= startMs ? vacatedMs : timeMs.apply("EnteredCurrentStatus");
    runs.add(
        new JobFacts(
            latest,
            name,
            state,
            startMs,
            state.isOver() ? Math.max(startMs, endMs) : null,
            false,
            traits(cell)));
    return runs;
  }

  /** The nodes of a parallel job stop together. */
  private static JobTraits traits(UnaryOperator<String> cell) {
    boolean isInteractive = cell.apply("InteractiveJob").equals("true");
    JobTraits traits =
        JobTraits.of(null, isInteractive, Pairs.count(cell.apply(CORES)), !isInteractive);
    return cell.apply("JobUniverse").equals(PARALLEL_UNIVERSE) ? traits.inseparable() : traits;
  }

  private static JobState state(UnaryOperator<String> cell) {
    // A job that is held or removed while it waits for another run has been evicted from this one.
    boolean wasRunning = List.of("2", "6", "7").contains(cell.apply("LastJobStatus"));
    return switch (cell.apply("JobStatus")) {
      case "2", "6" -> JobState.RUNNING;
      case "7" -> JobState.SUSPENDED;
      case "4" ->
          cell.apply("ExitCode").equals("0") && !cell.apply("ExitBySignal").equals("true")
              ? JobState.COMPLETED
              : JobState.FAILED;
      case "3" ->
          wasRunning
              ? JobState.CANCELLED
              : cell.apply("LastJobStatus").equals("5") ? JobState.HELD : JobState.REQUEUED;
      case "5" -> wasRunning ? JobState.HELD : JobState.REQUEUED;
      default -> JobState.REQUEUED;
    };
  }
}
