package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Suspension;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/** What gpuacct reads of a job's ad, by the expressions that it asks for. */
record JobAd(Map<String, String> row) {
  static final String JOB_ID = "strcat(ClusterId, \".\", ProcId)";
  private static final String GPUS = "GPUsProvisioned ?: RequestGPUs";
  private static final String CORES = "CpusProvisioned ?: RequestCpus";
  private static final String SLOT = "RemoteHost ?: LastRemoteHost";

  private static final String GLIDE_IN = "MATCH_GLIDEIN_Site ?: MachineAttrGLIDEIN_Site0";
  private static final String PARALLEL_UNIVERSE = "11";
  static final List<String> COLUMNS =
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
          "JobUniverse",
          "ShadowBday",
          "NumJobReconnects",
          "CumulativeSuspensionTime",
          "CommittedSuspensionTime",
          "LastSuspensionTime",
          "RemoteHost",
          "RemotePool",
          "LastRemotePool",
          GLIDE_IN,
          SLOT);

  /** The row that a query would give for an ad, whose attributes are asked for in lower case. */
  static Map<String, String> rowOf(UnaryOperator<String> ad, int gpus) {
    Map<String, String> row = new HashMap<>();
    COLUMNS.forEach(name -> row.put(name, ad.apply(name.toLowerCase(Locale.ROOT))));
    row.put(JOB_ID, ad.apply("clusterid") + "." + ad.apply("procid"));
    row.put(GPUS, String.valueOf(gpus));
    row.put(GLIDE_IN, ad.apply("match_glidein_site") + ad.apply("machineattrglidein_site0"));
    return row;
  }

  String jobId() {
    return get(JOB_ID);
  }

  /** Whether it flocked to another pool than its access point's, or ran in a glide-in. */
  boolean ranAway() {
    return !pool().isEmpty() || !get(GLIDE_IN).isEmpty();
  }

  /** Empty for a job that has never started. */
  Optional<JobFacts> latestRun(String cluster) {
    long startMs = timeMs("JobCurrentStartDate");
    JobState state = state();
    long vacatedMs = timeMs("LastVacateTime");
    long endMs =
        state.mayRerun() && vacatedMs >= startMs ? vacatedMs : timeMs("EnteredCurrentStatus");
    // A shadow that reconnects to a run is counted too, and then only the run's times tell it.
    boolean hasReconnected =
        KeyValues.count(get("NumJobReconnects")) > 0 || timeMs("ShadowBday") > startMs;
    return attempt(
            cluster, hasReconnected ? "" : get("NumShadowStarts"), KeyValues.count(get(GPUS)))
        .filter(_ -> startMs > 0)
        .map(
            attempt ->
                new JobFacts(
                        attempt,
                        name(),
                        state,
                        startMs,
                        state.isOver() ? Math.max(startMs, endMs) : null,
                        false)
                    .exited(
                        get("JobStatus").equals("4") && !get("ExitBySignal").equals("true")
                            ? KeyValues.exitCode(get("ExitCode"))
                            : null)
                    .with(traits())
                    .on(nodes())
                    .suspended(suspension(state)));
  }

  /**
   * The latest run, after the earlier ones that are wanted. Of those, an ad tells only that they
   * are over.
   */
  List<JobFacts> runs(String cluster, Map<String, List<AttemptKey>> wantedById) {
    JobFacts latest = latestRun(cluster).orElse(null);
    if (latest == null) {
      return List.of();
    }
    AttemptKey latestKey = latest.attempt().key();
    List<JobFacts> runs = new ArrayList<>();
    for (AttemptKey key : wantedById.getOrDefault(latestKey.rawId(), List.of())) {
      if (key.run() != null && key.run() < requireNonNullElse(latestKey.run(), 0)) {
        attempt(cluster, String.valueOf(key.run() + 1), 0)
            .map(
                earlier ->
                    new JobFacts(
                        earlier,
                        name(),
                        JobState.REQUEUED,
                        timeMs("QDate"),
                        latest.startMs(),
                        false))
            .ifPresent(runs::add);
      }
    }
    runs.add(latest);
    return runs;
  }

  private Optional<Attempt> attempt(String cluster, String shadowStarts, int gpus) {
    String account = get("AcctGroup").isEmpty() ? null : get("AcctGroup");
    return JobIds.attempt(
        cluster,
        jobId(),
        JobIds.user(get("User"), pool()),
        get("GlobalJobId"),
        shadowStarts,
        account,
        gpus);
  }

  /** The total is that of all its runs, and lacks a suspension that goes on. */
  private @Nullable Suspension suspension(JobState state) {
    if (get("CumulativeSuspensionTime").isEmpty()) {
      return null;
    }
    boolean isRerun = KeyValues.count(get("NumShadowStarts")) > 1;
    if (isRerun && get("JobStatus").equals("4")) {
      return Suspension.of(timeMs("CommittedSuspensionTime"));
    }
    long sinceMs = timeMs("LastSuspensionTime");
    long presentMs =
        state == JobState.SUSPENDED && sinceMs > 0
            ? Math.max(0, Clocks.SYSTEM.wallMs() - sinceMs)
            : 0;
    return new Suspension(timeMs("CumulativeSuspensionTime") + presentMs, isRerun, List.of());
  }

  /** While a job runs, the last pool is still that of the run before. */
  private String pool() {
    return get(get("RemoteHost").isEmpty() ? "LastRemotePool" : "RemotePool");
  }

  private List<String> nodes() {
    return get(SLOT).isEmpty()
        ? List.of()
        : List.of(PastJob.shortName(get(SLOT).replaceFirst(".*@", "")));
  }

  private String name() {
    return get("JobBatchName").isEmpty() ? get("Cmd").replaceFirst(".*/", "") : get("JobBatchName");
  }

  /** The nodes of a parallel job stop together. */
  private JobTraits traits() {
    boolean isInteractive = get("InteractiveJob").equals("true");
    JobTraits traits =
        JobTraits.of(null, isInteractive, KeyValues.count(get(CORES)), !isInteractive);
    return get("JobUniverse").equals(PARALLEL_UNIVERSE) ? traits.inseparable() : traits;
  }

  private JobState state() {
    // A job that is held or removed while it waits for another run has been evicted from this one.
    boolean wasRunning = List.of("2", "6", "7").contains(get("LastJobStatus"));
    return switch (get("JobStatus")) {
      case "2", "6" -> JobState.RUNNING;
      case "7" -> JobState.SUSPENDED;
      case "4" ->
          get("ExitCode").equals("0") && !get("ExitBySignal").equals("true")
              ? JobState.COMPLETED
              : JobState.FAILED;
      case "3" ->
          wasRunning
              ? JobState.CANCELLED
              : get("LastJobStatus").equals("5") ? JobState.HELD : JobState.REQUEUED;
      case "5" -> wasRunning ? JobState.HELD : JobState.REQUEUED;
      default -> JobState.REQUEUED;
    };
  }

  private long timeMs(String attribute) {
    return requireNonNullElse(KeyValues.number(get(attribute)), 0L) * 1000;
  }

  private String get(String expression) {
    return row.getOrDefault(expression, "");
  }
}
