package org.gpuacct.server.api;

import static java.util.Objects.requireNonNullElse;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.JobState;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.JobSeries;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.UnassignedReport;
import org.gpuacct.reports.samples.SampleRows;
import org.gpuacct.reports.samples.SampledJob;
import org.gpuacct.server.query.CentreReports;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.Division;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.NodeStatuses;
import org.gpuacct.server.query.Nodes;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/** Turns a request's parameters into calls of the queries, for routes and pages alike. */
public record Queries(
    Jobs jobs,
    Nodes nodes,
    NodeStatuses statuses,
    Reports reports,
    CentreReports centre,
    Charts charts,
    Clocks clocks) {
  /** At the usual interval, that is about 5 million rows. */
  private static final long MAX_CSV_GPU_DAYS = 600;

  enum Order {
    ASC,
    DESC
  }

  Answer list(Request request) {
    return page(request, listing(request));
  }

  Answer top(Request request) {
    Listing listing = listing(request);
    return page(request, listing.of(true, listing.after(), request.limit(500)));
  }

  public static Listing listing(Request request) {
    return new Listing(
        null,
        request.text("search"),
        request.text("job"),
        request.text("name"),
        request.text("node"),
        request.word("sort", Listing.Sort.START),
        request.word("order", Order.DESC) == Order.ASC,
        request.number("after", 0, Long.MAX_VALUE),
        request.limit(100));
  }

  private Answer page(Request request, Listing listing) {
    List<JobReport> found = jobs.list(filter(request), listing);
    return new Answer.Page(
        request.flag("findings")
            ? found.stream().map(job -> jobs.reviewed(job).listed()).toList()
            : found,
        found.size() < listing.limit()
            ? null
            : request.with("after", found.getLast().recordId()).query());
  }

  public JobReport record(Request request) {
    return jobs.get(scope(request), request.recordId()).orElseThrow(Queries::noRecord);
  }

  JobSeries series(Request request) {
    Request.TimeBounds span = request.span();
    int steps = requireNonNullElse(request.number("steps", 1, Charts.MAX_STEPS), 600L).intValue();
    return charts
        .series(
            scope(request),
            request.recordId(),
            span.startMs(),
            span.endMs(),
            steps,
            Integer.MAX_VALUE)
        .orElseThrow(Queries::noRecord);
  }

  Answer csv(Request request) {
    Request.TimeBounds span = request.span();
    JobReport job = record(request);
    long startMs = job.start().toEpochMilli();
    long spanMs =
        Math.min(span.endMs(), startMs + Math.round(job.elapsedSeconds() * 1000))
            - Math.max(span.startMs(), startMs);
    if (job.gpus().size() * spanMs > MAX_CSV_GPU_DAYS * 86_400_000) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST,
          "a download covers "
              + MAX_CSV_GPU_DAYS
              + " GPU-days at most; zoom in or move since_ms and until_ms closer together, or run `gpuacct job ID --save`");
    }
    return new Answer.Download(
        SampleRows.fileName(job.job()),
        out ->
            SampleRows.write(
                Stream.of(
                    new SampledJob(
                        job,
                        position -> jobs.samples(job, position, span.startMs(), span.endMs()))),
                span.startMs(),
                span.endMs(),
                out));
  }

  public Health health(Request request) {
    return nodes.health(scope(request).cluster());
  }

  private static HttpRefusal noRecord() {
    return new HttpRefusal(HttpRefusal.NOT_FOUND, "no job that you may see has this record_id");
  }

  public List<JobReport> findAny(Request request) {
    return request.text("record_id") == null ? find(request) : List.of(record(request));
  }

  public List<JobReport> find(Request request) {
    Scope scope = scope(request);
    String id = request.required("id");
    Long attempt = request.number("attempt", 1, Integer.MAX_VALUE);
    List<JobReport> found = jobs.find(scope, id, attempt == null ? null : attempt.intValue());
    if (found.isEmpty()) {
      throw new HttpRefusal(
          HttpRefusal.NOT_FOUND,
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
    Request.TimeBounds span = request.span();
    return jobs.samples(
            scope(request),
            request.recordId(),
            request.required("uuid"),
            span.startMs(),
            span.endMs())
        .orElseThrow(
            () -> new HttpRefusal(HttpRefusal.NOT_FOUND, "no such GPU of such a job is on record"));
  }

  public List<NodeGpu> gpus(Request request) {
    return nodes.gpus(scope(request).cluster());
  }

  List<UnassignedReport> unassigned(Request request) {
    return nodes.unassigned(
        requireNonNullElse(request.timeMs("since_ms"), 0L), scope(request).cluster());
  }

  public List<FaultReport.Hit> faults(Request request) {
    Request.TimeBounds span = request.span();
    return nodes.faults(span.startMs(), span.endMs(), scope(request).cluster());
  }

  public Ranking accounts(Request request) {
    return reports.accounts(period(request), division(request, Group.By.TIMES));
  }

  public AccountReport account(Request request) {
    AccountReport report =
        reports.account(
            period(request),
            division(request, Group.By.TIMES),
            request.required("name"),
            request.flag("records"));
    return report.withBudgets(centre.budgets(period(request.with("account", report.account()))));
  }

  public Ranking waste(Request request) {
    Division division = division(request, Group.By.OF_WASTE, Group.By.USER);
    return reports.waste(
        period(request),
        division,
        request.limit(division.by().stream().anyMatch(Group.By::isTime) ? Limits.MAX_LISTED : 20));
  }

  Division division(Request request, Set<Group.By> allowed, Group.By... byDefault) {
    List<Group.By> by = request.words("by", allowed);
    return new Division(
        by.isEmpty() ? List.of(byDefault) : by,
        request.text("model"),
        request.zone(centre.zone()),
        calendarPeriod(request));
  }

  private @Nullable CalendarPeriod calendarPeriod(Request request) {
    String typed = request.text("period");
    if (typed != null && (request.text("since_ms") != null || request.text("until_ms") != null)) {
      throw Request.wrong("period", "goes without since_ms and until_ms");
    }
    return typed == null
        ? null
        : CalendarPeriod.parse(typed, clocks.wallMs(), request.zone(centre.zone()))
            .orElseThrow(
                () -> Request.wrong("period", "must be one such as " + CalendarPeriod.EXAMPLES));
  }

  public Scope scope(Request request) {
    return reports.names().inCluster(request.caller().scope(), request.text("cluster"));
  }

  public AttemptFilter filter(Request request) {
    Scope scope = scope(request);
    String account = request.text("account");
    Request.TimeBounds _ = request.span();
    CalendarPeriod period = calendarPeriod(request);
    AttemptFilter filter =
        new AttemptFilter(
            scope,
            request.flag("mine")
                ? requireNonNullElse(request.caller().user(), "")
                : request.text("user"),
            account == null ? null : reports.names().accountFilter(scope, account),
            request.text("partition"),
            request.timeMs("since_ms"),
            request.timeMs("until_ms"),
            request.words("state", EnumSet.allOf(JobState.class)),
            request.optionalFlag("imported"));
    TimeRange range = period == null ? null : period.in(request.zone(centre.zone()));
    return range == null ? filter : filter.during(range.startMs(), range.endMs());
  }

  /** A period ends now at the latest, so that the one before it is as long. */
  AttemptFilter period(Request request) {
    AttemptFilter filter = filter(request);
    long untilMs = Math.min(requireNonNullElse(filter.untilMs(), Long.MAX_VALUE), clocks.wallMs());
    long sinceMs = requireNonNullElse(filter.sinceMs(), Reports.daysBefore(untilMs, 7));
    if (sinceMs >= untilMs) {
      throw request.text("period") != null
          ? new HttpRefusal(
              HttpRefusal.BAD_REQUEST, "that period has not begun; choose an earlier one")
          : Request.wrong("since_ms", "must lie in the past, and before until_ms");
    }
    return filter.during(sinceMs, untilMs);
  }
}
