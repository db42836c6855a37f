package org.gpuacct.server.metrics;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Unit;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Right;
import org.gpuacct.server.api.Authenticator;
import org.gpuacct.server.api.PolicyRoutes;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Responses;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Serves {@code /metrics}. A job is named only to a caller who may see it, and a GPU's use only to
 * staff, since the scheduler tells anyone whose GPU it is.
 */
public final class MetricsEndpoint {
  /** Anyone may ask, so the work is not done more often than this. */
  private static final long KEEP_MS = 5_000;

  private record Count(@Nullable String cluster, String state) {}

  private final Authenticator authenticator;
  private final Queries queries;
  private final PolicyRoutes policy;
  private final Database database;
  private byte @Nullable [] openText;
  private long openMs;

  public MetricsEndpoint(
      Authenticator authenticator, Queries queries, PolicyRoutes policy, Database database) {
    this.authenticator = authenticator;
    this.queries = queries;
    this.policy = policy;
    this.database = database;
  }

  public void addTo(RoutesConfig routes) {
    Responses.addGet(
        routes,
        "/metrics",
        context -> Responses.send(context, Gauges.CONTENT_TYPE, answer(context)));
  }

  private byte[] answer(Context context) throws IOException {
    boolean isOpen = authenticator.web().get().hasOpenMetrics();
    if (isOpen && authenticator.isAnonymous(context)) {
      return open();
    }
    Caller caller = authenticator.of(context);
    caller.require(Right.READ_JOBS);
    return authenticator.limits().pass(caller, () -> own(caller, isOpen));
  }

  private byte[] own(Caller caller, boolean isOpen) {
    Gauges gauges = new Gauges();
    if (isOpen || caller.isStaff()) {
      addCluster(gauges, caller.scope().cluster(), caller.isStaff());
    }
    addJobs(gauges, caller.scope());
    return gauges.toText();
  }

  private synchronized byte[] open() {
    if (openText == null || queries.clocks().monotonicMs() - openMs >= KEEP_MS) {
      Gauges gauges = new Gauges();
      addCluster(gauges, null, /* isStaff= */ false);
      openText = gauges.toText();
      openMs = queries.clocks().monotonicMs();
    }
    return openText;
  }

  private void addCluster(Gauges gauges, @Nullable String cluster, boolean isStaff) {
    Health health = queries.nodes().health(cluster);
    addGpus(gauges, queries.nodes().gpus(cluster), health, isStaff);
    long nowMs = queries.clocks().wallMs();
    gauges
        .of(
            health.agents(),
            agent -> Gauges.labels("cluster", agent.cluster(), "node", agent.node()))
        .gauge("agent_up", "1 while the agent is heard.", agent -> agent.silent() ? 0 : 1)
        .gauge(
            "agent_last_heard_timestamp_seconds",
            "When the agent last spoke.",
            agent -> agent.heard().getEpochSecond())
        .gauge(
            "agent_clock_error_seconds",
            "How far the node's clock is ahead.",
            Health.OfAgent::clockErrorSeconds)
        .gauge(
            "agent_spool_bytes",
            "The data that waits on the node. For a silent agent it is estimated from its last rate.",
            Health.OfAgent::spoolBytes)
        .gauge(
            "agent_spool_limit_bytes",
            "The size at which the spool drops its oldest samples.",
            Health.OfAgent::spoolLimitBytes);
    Map<String, Integer> running = database.read(tables -> tables.attempts().runningByCluster());
    gauges
        .of(health.stewards(), steward -> Gauges.labels("cluster", steward.cluster()))
        .gauge("steward_up", "1 while the steward is heard.", steward -> steward.silent() ? 0 : 1)
        .gauge(
            "jobs_running",
            "Jobs that hold GPUs.",
            steward -> running.getOrDefault(steward.cluster(), 0));
    gauges
        .of(List.of(database), _ -> Gauges.labels())
        .gauge("database_bytes", "The size of the database.", Database::sizeBytes)
        .gauge(
            "configuration_refused",
            "1 while gpuacct.toml is wrong, and the server keeps its earlier settings.",
            _ -> policy.status().refusal().get().isPresent() ? 1 : 0)
        .gauge(
            "policy_stopped",
            "1 while the cap on actions or an admin has stopped the policy.",
            store -> store.read(tables -> tables.log().trippedMs()).isPresent() ? 1 : 0)
        .gauge(
            "messages_undelivered",
            "Mails and webhook calls of the last day that have failed.",
            store ->
                store
                    .read(tables -> tables.messages().failed(nowMs - 86_400_000, Limits.MAX_LISTED))
                    .size());
  }

  private static void addGpus(Gauges gauges, List<NodeGpu> gpus, Health health, boolean isStaff) {
    Gauges.Family<NodeGpu> live =
        gauges.of(
            isStaff ? gpus : List.<NodeGpu>of(),
            gpu ->
                Gauges.labels(
                    "cluster",
                    gpu.cluster(),
                    "node",
                    gpu.node(),
                    "gpu",
                    gpu.label(),
                    "uuid",
                    gpu.uuid(),
                    "model",
                    gpu.model()));
    for (Figure figure : Figure.in(Display.Place.LIVE)) {
      boolean isRatio = figure.display().unit() == Unit.PERCENT;
      live.gauge(
          "gpu_" + figure.field(Display.Place.LIVE).replaceFirst("_pct$", "_ratio"),
          figure.metric().sum() == Metric.Sum.PEAK
              ? "The peak in the latest interval."
              : "The mean over the latest interval.",
          gpu -> isRatio ? ratio(gpu.live().get(figure)) : gpu.live().get(figure));
    }
    gauges
        .of(
            gpus.stream()
                .filter(gpu -> isStaff || gpu.state().equals(NodeGpu.State.SICK.word()))
                .toList(),
            gpu ->
                Gauges.labels(
                    "cluster",
                    gpu.cluster(),
                    "node",
                    gpu.node(),
                    "gpu",
                    gpu.label(),
                    "uuid",
                    gpu.uuid(),
                    "state",
                    gpu.state()))
        .gauge("gpu_state", "1 for the state that the GPU is in.", _ -> 1);
    Map<Count, Integer> counts = new LinkedHashMap<>();
    for (Health.OfAgent agent : health.agents()) {
      Stream.of(NodeGpu.State.values())
          .forEach(state -> counts.put(new Count(agent.cluster(), state.word()), 0));
    }
    gpus.forEach(gpu -> counts.merge(new Count(gpu.cluster(), gpu.state()), 1, Integer::sum));
    gauges
        .of(
            counts.keySet(),
            count -> Gauges.labels("cluster", count.cluster(), "state", count.state()))
        .gauge("gpus", "GPUs in each state.", counts::get);
  }

  /** Prometheus keeps the label job for itself. */
  private void addJobs(Gauges gauges, Scope scope) {
    gauges
        .of(
            queries.jobs().runningNow(scope),
            job ->
                Gauges.labels(
                    "cluster",
                    job.cluster(),
                    "job_id",
                    job.job(),
                    "user",
                    job.user(),
                    "account",
                    job.account(),
                    "partition",
                    job.partition()))
        .gauge("job_gpus", "The GPUs that a running job holds.", JobReport::gpuCount)
        .gauge(
            "job_idle_gpus",
            "The GPUs of a running job that are measured below 1 % now.",
            job -> job.utilizationNow() == null ? null : job.lives().filter(Live::idles).count())
        .gauge(
            "job_utilization_ratio",
            "The mean utilization of a running job over the latest interval.",
            job -> ratio(job.utilizationNow()))
        .gauge(
            "job_mean_utilization_ratio",
            "The mean utilization of a running job since its start.",
            job -> ratio(job.utilizationPct()))
        .gauge(
            "job_memory_peak_bytes",
            "The most memory that a running job has used on any one GPU.",
            JobReport::memoryPeakBytes);
  }

  private static @Nullable Double ratio(@Nullable Number pct) {
    return pct == null ? null : Math.round(pct.doubleValue() * 1000) / 1e5;
  }
}
