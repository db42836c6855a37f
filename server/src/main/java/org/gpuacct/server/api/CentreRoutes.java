package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.gpuacct.server.access.Right.READ_REPORTS;
import static org.gpuacct.server.api.Operation.get;
import static org.gpuacct.server.api.Parameter.FILTER;
import static org.gpuacct.server.api.Parameter.MODEL;
import static org.gpuacct.server.api.Parameter.by;
import static org.gpuacct.server.api.Parameter.filter;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.reports.Bill;
import org.gpuacct.reports.CentreReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.PolicyEffect;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.gpuacct.server.query.CentreReports;

/**
 * The routes of capacity, waits, bills and the policy's effect.
 *
 * @param page writes a report as one file of HTML
 */
public record CentreRoutes(Queries queries, Function<CentreReport, String> page) {
  public List<Operation> operations() {
    CentreReports centre = queries.centre();
    return List.of(
        get(
                "usage",
                READ_REPORTS,
                "GPU time installed, available, held and busy. The default period is a week.")
            .takes(filter(by("The default is one row.", Group.By.OF_USAGE), MODEL))
            .gives(
                UsageReport.class,
                request ->
                    centre.usage(
                        queries.period(request), queries.division(request, Group.By.OF_USAGE))),
        get("waits", READ_REPORTS, "How long jobs waited, and what the GPUs did meanwhile.")
            .takes(filter(by("The default is partition.", Group.By.OF_WAITS), MODEL))
            .gives(
                WaitsReport.class,
                request ->
                    centre.waits(
                        queries.period(request),
                        queries.division(request, Group.By.OF_WAITS, Group.By.PARTITION))),
        get(
                "bill",
                READ_REPORTS,
                "What the held hours cost, by the server's zone. The default period is this month.")
            .takes(filter(by("The default is account.", Group.By.OF_BILL), MODEL))
            .gives(Bill.class, this::bill),
        get("policy/report", READ_REPORTS, "What the policy did in a period.")
            .named("policy_report")
            .takes(FILTER)
            .gives(PolicyEffect.class, request -> centre.policy(queries.period(request))),
        get(
                "report",
                READ_REPORTS,
                "All of those for one period, by the server's zone. The default is this quarter.")
            .takes(FILTER)
            .gives(CentreReport.class, this::report),
        get("report.html", READ_REPORTS, "The same as one file of HTML.")
            .takes(FILTER)
            .gives(byte[].class, request -> page.apply(report(request)).getBytes(UTF_8)));
  }

  private Bill bill(Request asked) {
    Request request = inServersZone(asked, "this month");
    return queries
        .centre()
        .bill(
            queries.period(request), queries.division(request, Group.By.OF_BILL, Group.By.ACCOUNT));
  }

  public CentreReport report(Request asked) {
    Request request = inServersZone(asked, "this quarter");
    return queries
        .centre()
        .whole(queries.period(request), queries.division(request, Group.By.TIMES));
  }

  private static Request inServersZone(Request request, String usualPeriod) {
    boolean hasPeriod =
        Stream.of("period", "since_ms", "until_ms").anyMatch(name -> request.text(name) != null);
    return (hasPeriod ? request : request.with("period", usualPeriod)).with("zone", null);
  }
}
