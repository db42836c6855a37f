package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.gpuacct.server.access.Right.ADMINISTER;
import static org.gpuacct.server.access.Right.READ_CLUSTER;
import static org.gpuacct.server.access.Right.READ_JOBS;
import static org.gpuacct.server.access.Right.SNOOZE;
import static org.gpuacct.server.api.Operation.get;
import static org.gpuacct.server.api.Operation.post;
import static org.gpuacct.server.api.Parameter.ACCOUNT;
import static org.gpuacct.server.api.Parameter.CLUSTER;
import static org.gpuacct.server.api.Parameter.JOB;
import static org.gpuacct.server.api.Parameter.LIMIT;
import static org.gpuacct.server.api.Parameter.PARTITION;
import static org.gpuacct.server.api.Parameter.REASON;
import static org.gpuacct.server.api.Parameter.UNTIL;
import static org.gpuacct.server.api.Parameter.USER;
import static org.gpuacct.server.api.Parameter.filter;
import static org.gpuacct.server.api.Parameter.number;
import static org.gpuacct.server.api.Parameter.text;
import static org.gpuacct.server.api.Parameter.whole;

import java.time.Instant;
import java.util.List;
import org.gpuacct.model.Action;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.Replay;
import org.gpuacct.server.policy.PolicyRequests;
import org.gpuacct.server.policy.PolicyStatus;
import org.gpuacct.server.policy.Rule;
import org.gpuacct.server.policy.Simulation;

/** The policy's routes. */
public record PolicyRoutes(
    Queries queries, PolicyStatus status, Simulation simulation, PolicyRequests requests) {
  private static final long YEAR_MS = 365 * 24 * 3_600_000L;
  private static final int MAX_TEXT_LENGTH = 500;

  public List<Operation> operations() {
    return List.of(
        get("policy", READ_JOBS, "The rules, the jobs at risk and the log.")
            .takes(filter(text("job", "Only this job."), LIMIT))
            .gives(PolicyReport.class, this::report),
        get("policy/simulate", READ_CLUSTER, "For staff: what rules would have done.")
            .takes(
                filter(
                    text("rule", "One of the configuration's; the default is all."),
                    whole("window_ms", "Tries a rule with this window instead."),
                    number("below_pct", "That rule's threshold."),
                    whole("idle_gpus", "How many GPUs it wants idle; the default is all."),
                    whole("grace_ms", "Its grace after a job's start."),
                    whole("after", "The next of the answer before.")))
            .gives(Replay.class, this::simulate),
        post("policy/snooze", SNOOZE, "For a job's owner: keeps the rules off it.")
            .takes(JOB.required(), whole("span_ms", "For how long.").required(), REASON, CLUSTER)
            .gives(String.class, this::snooze),
        post(
                "policy/exempt",
                ADMINISTER,
                "For admins: spares the jobs that have all that is named.")
            .takes(
                text("job", "Only this job."),
                USER,
                ACCOUNT,
                PARTITION,
                number("memory_above_pct", "Only while it uses so much of a GPU's memory."),
                UNTIL,
                REASON,
                CLUSTER)
            .gives(String.class, this::exempt),
        post("policy/unexempt", ADMINISTER, "For admins: ends an exemption.")
            .takes(whole("id", "The exemption's.").required())
            .gives(
                String.class,
                request ->
                    requests.unexempt(
                        user(request), request.requiredNumber("id", 0, Long.MAX_VALUE))),
        post("policy/pause", ADMINISTER, "For admins: stops the policy.")
            .gives(String.class, request -> requests.pause(user(request))),
        post("policy/resume", ADMINISTER, "For admins: lets the policy go on.")
            .gives(String.class, request -> requests.resume(user(request))));
  }

  public PolicyReport report(Request request) {
    return status.report(
        queries.filter(request),
        request.text("job"),
        request.caller().isStaff(),
        request.limit(20));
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
                    false,
                    ""));
    return simulation.run(
        rules,
        queries.period(request),
        requireNonNullElse(request.number("after", 0, Long.MAX_VALUE), 0L));
  }

  String snooze(Request request) {
    long spanMs = request.requiredNumber("span_ms", 1_000, YEAR_MS);
    return requests.snooze(
        user(request),
        request.caller().own(queries.scope(request)),
        request.required("id"),
        spanMs,
        reason(request));
  }

  String exempt(Request request) {
    Long untilMs = request.timeMs("until_ms");
    return requests.exempt(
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

  private static String user(Request request) {
    return requireNonNull(request.caller().user());
  }

  private static String reason(Request request) {
    String reason = request.required("reason").strip();
    if (reason.isEmpty() || reason.length() > MAX_TEXT_LENGTH) {
      throw Request.wrong("reason", "must have 1 to " + MAX_TEXT_LENGTH + " characters");
    }
    return Units.printable(reason);
  }
}
