package org.gpuacct.agent.steward;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Phase;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.schedulers.Controller;

/** Brings the server the steps of the jobs that have ended, and now and then of those that run. */
final class StepSender {
  private static final long RUNNING_INTERVALS = 12;
  private static final int JOBS_PER_CALL = 200;
  private static final int STEPS_PER_REQUEST = 2_000;

  private final Controller controller;
  private final ServerClient server;
  private final long intervalMs;
  private final LastingFault trouble = new LastingFault();

  /** The hashes of the running jobs' steps that the server has. */
  private Set<Integer> delivered = Set.of();

  /** Those that have ended, and get one more try. */
  private List<JobFacts> failed = List.of();

  private long runningDueMs = Long.MIN_VALUE;

  StepSender(Controller controller, ServerClient server, long intervalMs) {
    this.controller = controller;
    this.server = server;
    this.intervalMs = intervalMs;
  }

  /** Takes a survey's facts, and those among them that the server has just been told. */
  void send(List<JobFacts> all, List<JobFacts> news, long nowMs) {
    List<JobFacts> again = failed;
    failed =
        send(news.stream().filter(job -> job.state().isOver()).toList(), JOBS_PER_CALL, _ -> true);
    // One by one, since a job with very many steps may have been the cause.
    send(again, 1, _ -> true);
    if (nowMs >= runningDueMs) {
      runningDueMs = nowMs + RUNNING_INTERVALS * intervalMs;
      Set<Integer> listed = new HashSet<>();
      boolean isWhole =
          send(
                  all.stream().filter(job -> !job.state().isOver()).toList(),
                  JOBS_PER_CALL,
                  step -> listed.add(step.hashCode()) && !delivered.contains(step.hashCode()))
              .isEmpty();
      delivered = isWhole ? listed : Set.of();
    }
  }

  /** Returns those for which it failed. */
  private List<JobFacts> send(List<JobFacts> runs, int perCall, Predicate<Phase> isNew) {
    List<JobFacts> rest = new ArrayList<>();
    runs.stream()
        .filter(job -> job.attempt().gpuCount() > 0)
        .gather(Gatherers.windowFixed(perCall))
        .forEach(
            some -> {
              try {
                firstSteps(some)
                    .filter(isNew)
                    .gather(Gatherers.windowFixed(STEPS_PER_REQUEST))
                    .forEach(
                        steps ->
                            server.send(
                                Route.post("ingest/survey"),
                                new Survey(controller.cluster(), List.of(), List.of(), steps)
                                    .encode()));
              } catch (Failure e) {
                trouble.report("some jobs' steps could not be recorded: " + Failure.reason(e));
                rest.addAll(some);
              }
            });
    return rest;
  }

  private Stream<Phase> firstSteps(List<JobFacts> runs) {
    Map<AttemptKey, Integer> counts = new HashMap<>();
    return controller.steps(runs).stream()
        .filter(step -> counts.merge(step.key(), 1, Integer::sum) <= Phase.MAX_PER_ATTEMPT);
  }
}
