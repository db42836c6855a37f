package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.core.JobState;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.report.AccountReport;
import org.gpuacct.core.report.FaultReport;
import org.gpuacct.core.report.Group;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.NodeGpu;
import org.gpuacct.core.report.Ranking;
import org.gpuacct.core.report.UnassignedReport;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.Nodes;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;

/** The routes that read jobs, nodes and reports. */
public record Queries(Jobs jobs, Nodes nodes, Reports reports, Clocks clocks) {
  private static final long WEEK_MS = 7 * 24 * 3_600_000L;

  List<JobReport> list(Request request) {
    return jobs.list(filter(request), request.limit(100));
  }

  List<JobReport> top(Request request) {
    return jobs.running(filter(request), request.limit(500));
  }

  List<JobReport> find(Request request) {
    Scope scope = scope(request);
    String id = request.required("id");
    Long attempt = request.number("attempt", 1, Integer.MAX_VALUE);
    List<JobReport> found = jobs.find(scope, id, attempt == null ? null : attempt.intValue());
    if (found.isEmpty()) {
      throw new Refusal(
          Refusal.NOT_FOUND,
          (attempt == null ? "no GPU job " + id : "no attempt " + attempt + " of a GPU job " + id)
              + " is on record"
              + (scope.owner() == null ? "" : " for " + scope.owner())
              + (scope.nodes() == null
                  ? "; `gpuacct jobs` lists those that are"
                  : " on this node; `gpuacct jobs` on a login node lists all"));
    }
    return found;
  }

  byte[] samples(Request request) {
    return jobs.samples(
            scope(request),
            requireNonNullElse(request.number("record_id", 0, Long.MAX_VALUE), 0L),
            request.required("uuid"))
        .orElseThrow(
            () -> new Refusal(Refusal.NOT_FOUND, "no such GPU of such a job is on record"));
  }

  List<NodeGpu> gpus(Request request) {
    return nodes.gpus(scope(request).cluster());
  }

  List<UnassignedReport> unassigned(Request request) {
    return nodes.unassigned(
        requireNonNullElse(request.timeMs("since_ms"), 0L), scope(request).cluster());
  }

  List<FaultReport.Hit> faults(Request request) {
    return nodes.faults(
        requireNonNullElse(request.timeMs("since_ms"), 0L), scope(request).cluster());
  }

  Ranking accounts(Request request) {
    return reports.accounts(period(request));
  }

  AccountReport account(Request request) {
    return reports.account(period(request), request.required("name"), request.flag("records"));
  }

  Ranking waste(Request request) {
    List<Group.By> by = request.words("by", Group.By.class);
    return reports.waste(
        period(request),
        by.isEmpty() ? List.of(Group.By.USER) : by,
        request.text("model"),
        request.limit(20));
  }

  Scope scope(Request request) {
    return reports.inCluster(request.caller().scope(), request.text("cluster"));
  }

  AttemptFilter filter(Request request) {
    Scope scope = scope(request);
    String account = request.text("account");
    return new AttemptFilter(
        scope,
        request.flag("mine")
            ? requireNonNullElse(request.caller().user(), "")
            : request.text("user"),
        account == null ? null : reports.accountFilter(scope, account),
        request.text("partition"),
        request.timeMs("since_ms"),
        request.timeMs("until_ms"),
        request.words("state", JobState.class));
  }

  /** A period ends now at the latest, so that the one before it is as long. */
  AttemptFilter period(Request request) {
    AttemptFilter filter = filter(request);
    long untilMs = Math.min(requireNonNullElse(filter.untilMs(), Long.MAX_VALUE), clocks.wallMs());
    long sinceMs = requireNonNullElse(filter.sinceMs(), untilMs - WEEK_MS);
    if (sinceMs >= untilMs) {
      throw Request.wrong("since_ms", "must lie in the past, and before until_ms");
    }
    return filter.during(sinceMs, untilMs);
  }
}
