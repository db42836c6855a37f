package org.gpuacct.app.doctor;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.gpuacct.app.config.Config;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Gap;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.schedulers.TrialJob;
import org.jspecify.annotations.Nullable;

/**
 * Submits a short job, and follows it from the hook to the scheduler's record. The first step that
 * fails ends that.
 */
public final class JobChecks {
  private static final long POLL_MS = 1_000;
  private static final long PATIENT_INTERVALS = 6;
  private static final long LEAST_PATIENCE_MS = 45_000;

  /** The scheduler's clock and the node's may differ by this. */
  private static final long CLOCK_SLACK_S = 5;

  private final Config config;
  private final TrialJob trial;
  private final ServerApi server;
  private final List<Check> checks = new ArrayList<>();
  private String id = "";
  private @Nullable JobReport job;

  private JobChecks(Config config, TrialJob trial) {
    this.config = config;
    this.trial = trial;
    server = new ServerApi(ServerChecks.endpoint(config));
  }

  /** Takes how long the job may wait in the queue. */
  public static List<Check> make(
      Config config, TrialJob trial, TrialJob.Request request, long waitMs) {
    JobChecks steps = new JobChecks(config, trial);
    steps.take("server", steps::reachServer);
    steps.take("submit", () -> steps.submit(request));
    steps.take("run", () -> steps.awaitEnd(waitMs));
    steps.take("agent", steps::agent);
    steps.take("hook", steps::hook);
    steps.take("gpu", steps::gpu);
    steps.take("store", steps::store);
    steps.take("steward", steps::steward);
    steps.take("write_back", steps::writeBack);
    return steps.checks;
  }

  private void take(String name, Check.Step step) {
    if (checks.stream().noneMatch(Check::fails)) {
      checks.add(Check.of(name, step));
    }
  }

  private Check.Verdict reachServer() {
    server.line(Route.get("health"), QueryString.NONE);
    return Check.ok("it answers");
  }

  private Check.Verdict submit(TrialJob.Request request) {
    try {
      id = trial.submit(request);
    } catch (Failure e) {
      throw new Failure(
          e.getMessage()
              + "; name a user who may submit with --user, or put the scheduler's options for a queue or an account after --",
          e);
    }
    Log.say("waiting for job " + id + " and its figures");
    return Check.ok("job " + id + " asks for one GPU");
  }

  private Check.Verdict awaitEnd(long waitMs) {
    if (!await(waitMs, () -> !trial.isQueued(id))) {
      trial.cancel(id);
      throw new Failure(
          "the job had not run after "
              + Units.span(waitMs / 1e3)
              + ", and was cancelled; try when a GPU is free, or with a longer --wait");
    }
    await(
        config.finalAfterMs() + patienceMs(),
        () -> isOnRecord() || (job != null && lacksAgent(node())));
    if (job != null && !job.state().matches("completed|ended|running")) {
      throw new Failure("the scheduler ended it as " + job.state() + "; see the scheduler's log");
    }
    return Check.ok("it has left the queue");
  }

  private boolean isOnRecord() {
    try {
      JobReport found = server.find(id, null, null).getFirst();
      job = found;
      return found.end() != null && found.name() != null;
    } catch (HttpRefusal e) {
      if (e.status() != HttpRefusal.NOT_FOUND) {
        throw e;
      }
      return false;
    }
  }

  private Check.Verdict agent() {
    Optional<NodeStatus> node = node();
    if (lacksAgent(node)) {
      throw new Failure(
          NodeStatus.causes(List.of(node.orElseThrow())).getFirst()
              + "; run `systemctl enable --now gpuacct-agent` there, and then `gpuacct doctor`");
    }
    if (node.isEmpty() && (job == null || job.gpus().isEmpty())) {
      throw new Failure(
          (job == null ? "neither an agent nor the steward has told of the job" : gaps(job))
              + "; run `gpuacct doctor` on the GPU nodes");
    }
    return Check.ok(
        node.map(one -> "that of " + one.node() + " is heard").orElse("it has told of the job"));
  }

  private static boolean lacksAgent(Optional<NodeStatus> node) {
    return node.filter(
            one -> one.has(NodeStatus.Problem.NO_AGENT) || one.has(NodeStatus.Problem.SILENT))
        .isPresent();
  }

  private Check.Verdict hook() {
    NodeStatus node = node().orElse(null);
    if (node == null || node.agentVersion() == null) {
      return Check.skipped("only root or staff can check this, on a node with a current agent");
    }
    if (job == null
        || job.gpus().isEmpty()
        || node.hookFired() == null
        || node.hookFired().isBefore(job.start().minusSeconds(CLOCK_SLACK_S))) {
      throw new Failure(
          "it did not fire on " + node.node() + "; `gpuacct doctor` there says what it lacks");
    }
    return Check.ok("it fired on " + node.node());
  }

  private Check.Verdict gpu() {
    GpuReport gpu = requireNonNull(job).gpus().getFirst();
    if (gpu.uuid() == null) {
      throw new Failure(gaps(job));
    }
    return Check.ok("the job held GPU " + gpu.label() + " of " + gpu.node() + ", " + gpu.uuid());
  }

  private Check.Verdict store() {
    String limitation = requireNonNull(job).gpus().getFirst().limitation();
    if (limitation != null) {
      return Check.warning("its GPU gives no utilization: " + limitation);
    }
    if (job.measuredPct() < config.advice().measuredPct()) {
      throw new Failure(
          "only " + Units.percent(job.measuredPct()) + " of its time was measured: " + gaps(job));
    }
    return Check.ok(
        Units.percent(job.measuredPct())
            + " of its "
            + Units.span(job.elapsedSeconds())
            + " was measured");
  }

  private Check.Verdict steward() {
    if (requireNonNull(job).name() == null) {
      throw new Failure(
          "none has told the job's name and how it ended; run `systemctl enable --now gpuacct-steward` on one host, or see its log");
    }
    return Check.ok("it has told the job's name and state");
  }

  private Check.Verdict writeBack() {
    if (!config.site().writeBack()) {
      return Check.skipped("write_back.enabled is false");
    }
    if (!await(patienceMs(), () -> trial.hasFigures(id, config.site()).orElse(true))) {
      throw new Failure(
          "the scheduler's record of job "
              + id
              + " has no figures; see the logs of the steward and of its node's agent");
    }
    return trial.hasFigures(id, config.site()).isPresent()
        ? Check.ok("the scheduler's record has the figures")
        : Check.skipped("the scheduler keeps no record of past jobs that can be asked for");
  }

  /** Empty for a caller who may not see nodes. One with a node's token sees only its own. */
  private Optional<NodeStatus> node() {
    List<NodeStatus> nodes = ServerChecks.nodes(server).orElse(List.of());
    JobReport known = job;
    if (known == null) {
      return nodes.size() == 1 ? Optional.of(nodes.getFirst()) : Optional.empty();
    }
    List<@Nullable String> names =
        Stream.<@Nullable String>concat(
                known.gpus().stream().map(GpuReport::node),
                known.unmeasured().stream().map(Gap::node))
            .toList();
    return nodes.stream()
        .filter(
            node -> names.contains(node.node()) && Objects.equals(node.cluster(), known.cluster()))
        .findFirst();
  }

  private static String gaps(JobReport job) {
    return job.unmeasured().stream()
        .map(gap -> gap.node() + ": " + gap.cause())
        .findFirst()
        .orElse("no agent has told of the job");
  }

  private long patienceMs() {
    return Math.max(LEAST_PATIENCE_MS, PATIENT_INTERVALS * config.intervalMs());
  }

  private static boolean await(long limitMs, BooleanSupplier condition) {
    long untilMs = Clocks.SYSTEM.monotonicMs() + limitMs;
    try {
      while (!condition.getAsBoolean()) {
        if (Clocks.SYSTEM.monotonicMs() >= untilMs) {
          return false;
        }
        Thread.sleep(POLL_MS);
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure("the wait was interrupted", e);
    }
  }
}
