package org.gpuacct.agent.steward;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.Order;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Log;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.Scheduler;

/**
 * The steward's duty to stop the jobs that the policy names. It takes one order at a time, so that
 * none waits here while its job comes back to life.
 */
final class Enforcer {
  private static final long POLL_MS = 1_000;

  /** The server's word that a job is idle does not keep for longer. */
  private static final long FRESH_MS = 10_000;

  private final Scheduler scheduler;
  private final ServerClient server;
  private final Clocks clocks;
  private final Predicate<JobFacts> hasToldSuspension;
  private List<Order.Receipt> receipts = List.of();

  Enforcer(
      Scheduler scheduler,
      ServerClient server,
      Clocks clocks,
      Predicate<JobFacts> hasToldSuspension) {
    this.hasToldSuspension = hasToldSuspension;
    this.scheduler = scheduler;
    this.server = server;
    this.clocks = clocks;
  }

  long turn() {
    Optional<JobControl> control = scheduler.control();
    if (control.isEmpty()) {
      return Long.MAX_VALUE;
    }
    byte[] request = new Order.Request(scheduler.cluster(), receipts).encode();
    long askedMs = clocks.monotonicMs();
    Optional<Order> order = Order.decode(server.send(Route.ORDERS, request));
    receipts =
        order.stream()
            .map(one -> carryOut(one, control.get(), hasToldSuspension, clocks, askedMs))
            .toList();
    return order.isEmpty() ? POLL_MS : 0;
  }

  /** Nothing that could be slow lies between the last check and the command that stops the job. */
  static Order.Receipt carryOut(
      Order order,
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
      return new Order.Receipt(order.id(), Order.Outcome.DONE, "");
    } catch (Failure e) {
      return new Order.Receipt(order.id(), Order.Outcome.FAILED, Failure.reason(e));
    }
  }

  private static Optional<JobFacts> current(Order order, JobControl control) {
    return control.current(order.key()).stream()
        .filter(
            job ->
                job.attempt().key().agreesWith(order.key())
                    && job.attempt().user().equals(order.user())
                    && job.startMs() == order.startMs())
        .findFirst();
  }

  private static Order.Receipt declined(Order order, String why) {
    return new Order.Receipt(order.id(), Order.Outcome.DECLINED, why);
  }
}
