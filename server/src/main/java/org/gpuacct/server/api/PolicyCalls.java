package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import org.gpuacct.core.Action;
import org.gpuacct.core.RunningSum;
import org.gpuacct.core.format.Order;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.Exemption;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.core.report.Replay;
import org.gpuacct.server.policy.OrderDesk;
import org.gpuacct.server.policy.Pleas;
import org.gpuacct.server.policy.Rule;
import org.gpuacct.server.policy.Simulation;
import org.gpuacct.server.policy.Status;

/** The policy's routes. */
public record PolicyCalls(
    Queries queries, Status status, Simulation simulation, Pleas pleas, OrderDesk desk) {
  private static final long YEAR_MS = 365 * 24 * 3_600_000L;
  private static final int MAX_TEXT_LENGTH = 500;

  public PolicyReport report(Request request) {
    return status.report(queries.filter(request), request.caller().isStaff(), request.limit(20));
  }

  /** With a window, it tries a rule that the configuration does not have. */
  Replay simulate(Request request) {
    Long windowMs = request.number("window_ms", 1_000, YEAR_MS);
    Long idleGpus = request.number("idle_gpus", 1, 1_000_000);
    List<Rule> rules =
        windowMs == null
            ? simulation.configured(request.text("rule"))
            : List.of(
                new Rule(
                    "trial",
                    windowMs,
                    false,
                    requireNonNullElse(request.percent("below_pct"), RunningSum.IDLE_BELOW_PCT),
                    idleGpus == null ? Rule.Quorum.ALL : new Rule.Quorum(idleGpus.intValue(), 0),
                    requireNonNullElse(request.number("grace_ms", 0, YEAR_MS), 0L),
                    Rule.Reach.ALL,
                    List.of(),
                    Action.HOLD,
                    false,
                    false,
                    false,
                    false,
                    ""));
    return simulation.run(
        rules,
        queries.period(request),
        requireNonNullElse(request.number("after", 0, Long.MAX_VALUE), 0L));
  }

  String snooze(Request request) {
    long spanMs = request.requiredNumber("span_ms", 1_000, YEAR_MS);
    return pleas.snooze(
        user(request),
        request.caller().own(queries.scope(request)),
        request.required("id"),
        spanMs,
        reason(request));
  }

  String exempt(Request request) {
    Long untilMs = request.timeMs("until_ms");
    return pleas.exempt(
        new Exemption(
            null,
            queries.scope(request).cluster(),
            request.text("user"),
            request.text("account"),
            request.text("partition"),
            request.text("job"),
            request.percent("memory_above_pct"),
            reason(request),
            untilMs == null ? null : Instant.ofEpochMilli(untilMs),
            user(request)));
  }

  String unexempt(Request request) {
    return pleas.unexempt(user(request), request.requiredNumber("id", 0, Long.MAX_VALUE));
  }

  String pause(Request request) {
    return pleas.pause(user(request));
  }

  String resume(Request request) {
    return pleas.resume(user(request));
  }

  byte[] orders(Request request) {
    Order.Request asked = Order.Request.decode(request.body());
    request.caller().sender().checkCluster(asked.cluster());
    return Order.encode(desk.exchange(asked));
  }

  private static String user(Request request) {
    return requireNonNull(request.caller().user());
  }

  private static String reason(Request request) {
    String reason = request.required("reason").strip();
    if (reason.isEmpty() || reason.length() > MAX_TEXT_LENGTH) {
      throw Request.wrong("reason", "must have 1 to " + MAX_TEXT_LENGTH + " characters");
    }
    return Log.printable(reason);
  }
}
