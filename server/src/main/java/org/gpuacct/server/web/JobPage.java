package org.gpuacct.server.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PhaseReport;
import org.gpuacct.reports.PolicyEvent;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/** One attempt, with all of the same job's. */
public record JobPage(JobReport job, List<JobReport> attempts, boolean listsAllGpus)
    implements Page {
  /** There are so many colours that everyone can tell apart. More GPUs get a heat map. */
  private static final int MAX_LINES = 8;

  private static final int LINE_STEPS = 800;
  private static final int HEAT_STEPS = 200;

  /** An array's id gives the list of its parts. */
  static Page of(Queries queries, Request request) {
    Request.TimeBounds _ = request.span();
    List<JobReport> parts = queries.findAny(request);
    Scope scope = queries.scope(request);
    if (parts.size() == 1) {
      return new JobPage(
          parts.getFirst(),
          queries.jobs().attemptsOf(scope, parts.getFirst()),
          request.flag("all_gpus"));
    }
    return PartsPage.of(queries, request, parts);
  }

  public boolean isLarge() {
    return job.gpus().size() > MAX_LINES;
  }

  /** Of a large job, the least busy, and before them those that were not measured. */
  public List<GpuReport> gpus() {
    return listsAllGpus || !isLarge()
        ? job.gpus()
        : job.gpus().stream()
            .sorted(
                Comparator.comparingDouble(gpu -> requireNonNullElse(gpu.utilizationPct(), -1.0)))
            .limit(MAX_LINES)
            .toList();
  }

  /** The address of its charts' data, to which a range may be added. */
  public String series() {
    return PageText.api(Route.get("series"))
        + QueryString.NONE
            .with("record_id", job.recordId())
            .with("steps", isLarge() ? HEAT_STEPS : LINE_STEPS)
            .text();
  }

  /**
   * What the charts ask for first, so that the server can work while the browser starts. Null
   * without charts.
   */
  public @Nullable String firstSeries(PageRequest visit) {
    return job.gpus().isEmpty()
        ? null
        : Stream.of("since_ms", "until_ms")
            .filter(name -> !visit.get(name).isEmpty())
            .map(name -> "&" + name + "=" + visit.get(name))
            .collect(Collectors.joining("", series(), ""));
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

  public List<PhaseReport> phases() {
    return requireNonNull(job.phases());
  }
}
