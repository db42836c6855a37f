package org.gpuacct.agent.steward;

import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;

/**
 * The steward's duty to stop the jobs that the policy names. It takes one order at a time, so that
 * none waits here while its job comes back to life.
 */
final class OrderExecutor {
  private static final long POLL_MS = 1_000;

  /** The server's word that a job is idle does not keep for longer. */
  private static final long FRESH_MS = 10_000;

  private final Controller controller;
  private final ServerClient server;
  private final Clocks clocks;
  private final Predicate<JobFacts> hasToldSuspension;
  private final Queue<Long> warnedIds = new ConcurrentLinkedQueue<>();
  private List<StopOrder.Receipt> receipts = List.of();

  OrderExecutor(
      Controller controller,
      ServerClient server,
      Clocks clocks,
      Predicate<JobFacts> hasToldSuspension) {
    this.hasToldSuspension = hasToldSuspension;
    this.controller = controller;
    this.server = server;
    this.clocks = clocks;
  }

  /** The server hears of it with the next request. */
  void notePassedOn(JobWarning warning) {
    warnedIds.add(warning.id());
  }

  long turn() {
    Optional<JobControl> control = controller.control();
    if (control.isEmpty()) {
      return Long.MAX_VALUE;
    }
    List<Long> warned = List.copyOf(warnedIds);
    byte[] request = new StopOrder.Request(controller.cluster(), receipts, warned).encode();
    long askedMs = clocks.monotonicMs();
    Optional<StopOrder> order = StopOrder.decode(server.send(Route.post("ingest/orders"), request));
    warnedIds.removeAll(warned);
    receipts =
        order.stream()
            .map(one -> carryOut(one, control.get(), hasToldSuspension, clocks, askedMs))
            .toList();
    return order.isEmpty() ? POLL_MS : 0;
  }

  /** Nothing that could be slow lies between the last check and the command that stops the job. */
  static StopOrder.Receipt carryOut(
      StopOrder order,
      JobControl control,
      Predicate<JobFacts> hasToldSuspension,
      Clocks clocks,
      long askedMs) {
    try {
      if (order.isFirstTry()) {
        current(order, control)
            .ifPresent(job -> control.tell(job, "gpuacct: about to be " + order.reason()));
      }
      JobFacts job = current(order, control).orElse(null);
      if (job == null || job.state() != JobState.RUNNING) {
        return declined(order, "the scheduler no longer has this attempt as running");
      }
      if (!hasToldSuspension.test(job)) {
        return declined(order, "it has been suspended since the last survey");
      }
      if (job.traits() == null || !job.traits().allows(order.action())) {
        return declined(
            order, "the scheduler says that it cannot be " + order.action().participle());
      }
      if (clocks.monotonicMs() - askedMs > FRESH_MS) {
        return declined(order, "the scheduler took too long to answer");
      }
      control.stop(job, order);
      Log.say("job " + job.attempt().label() + " of " + order.user() + ": " + order.reason());
      return new StopOrder.Receipt(order.id(), StopOrder.Outcome.DONE, "");
    } catch (Failure e) {
      return new StopOrder.Receipt(order.id(), StopOrder.Outcome.FAILED, Failure.reason(e));
    }
  }

  private static Optional<JobFacts> current(StopOrder order, JobControl control) {
    return control.current(order.key()).stream()
        .filter(
            job ->
                job.attempt().key().agreesWith(order.key())
                    && job.attempt().user().equals(order.user())
                    && job.startMs() == order.startMs())
        .findFirst();
  }

  private static StopOrder.Receipt declined(StopOrder order, String why) {
    return new StopOrder.Receipt(order.id(), StopOrder.Outcome.DECLINED, why);
  }
}
