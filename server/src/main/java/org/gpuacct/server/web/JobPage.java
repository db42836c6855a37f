package org.gpuacct.server.web;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.gpuacct.core.report.Finding;
import org.gpuacct.core.report.HostReport;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.PolicyEvent;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.store.Scope;

/** One attempt, with all of the same job's. */
public record JobPage(JobReport job, List<JobReport> attempts) implements Page {
  /** There are so many colours that everyone can tell apart. More GPUs get a heat map. */
  public static final int MAX_LINES = 8;

  /** An array's id gives the list of its parts. */
  static Page of(Queries queries, Request request) {
    Request.Ends _ = request.span();
    List<JobReport> parts =
        request.text("record_id") == null
            ? queries.find(request)
            : List.of(queries.record(request));
    Scope scope = queries.scope(request);
    if (parts.size() == 1) {
      return new JobPage(parts.getFirst(), queries.jobs().attemptsOf(scope, parts.getFirst()));
    }
    return PartsPage.of(queries, request, parts);
  }

  public List<Finding> findings() {
    return requireNonNull(job.findings());
  }

  public List<PolicyEvent> events() {
    return requireNonNull(job.policy());
  }

  public List<HostReport> hosts() {
    return requireNonNull(job.hosts());
  }

  /** The answer to whether it used its GPUs. */
  public String verdict() {
    String gpus = job.gpuCount() == 1 ? "Its GPU" : "Its " + job.gpuCount() + " GPUs";
    if (job.utilizationPct() == null) {
      return "The utilization of this job is unknown";
    }
    return gpus
        + (job.end() == null
            ? (job.gpuCount() == 1 ? " has" : " have") + " been"
            : job.gpuCount() == 1 ? " was" : " were")
        + " busy "
        + Units.percent(job.utilizationPct())
        + (job.measuredPct() < 99 ? " of the measured time" : " of the time");
  }

  @Override
  public String template() {
    return "job.jte";
  }
}
