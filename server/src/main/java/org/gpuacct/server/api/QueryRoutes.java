package org.gpuacct.server.api;

import static org.gpuacct.server.access.Right.READ_CLUSTER;
import static org.gpuacct.server.access.Right.READ_JOBS;
import static org.gpuacct.server.access.Right.READ_NODE_STATUS;
import static org.gpuacct.server.access.Right.READ_REPORTS;
import static org.gpuacct.server.api.Operation.get;
import static org.gpuacct.server.api.Parameter.CLUSTER;
import static org.gpuacct.server.api.Parameter.FILTER;
import static org.gpuacct.server.api.Parameter.JOB;
import static org.gpuacct.server.api.Parameter.LIMIT;
import static org.gpuacct.server.api.Parameter.LIST;
import static org.gpuacct.server.api.Parameter.RECORD;
import static org.gpuacct.server.api.Parameter.SINCE;
import static org.gpuacct.server.api.Parameter.UNTIL;
import static org.gpuacct.server.api.Parameter.filter;
import static org.gpuacct.server.api.Parameter.flag;
import static org.gpuacct.server.api.Parameter.text;
import static org.gpuacct.server.api.Parameter.whole;
import static org.gpuacct.server.api.Parameter.withoutAccount;

import java.util.List;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.JobSeries;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.Trend;
import org.gpuacct.reports.UnassignedReport;
import org.gpuacct.server.query.Charts;

/** The routes that read. */
public record QueryRoutes(Queries queries) {
  public List<Operation> jobs() {
    return List.of(
        get("jobs", READ_JOBS, "The attempts that the caller may see, 100 at a time.")
            .takes(LIST)
            .gives(JobReport[].class, queries::list),
        get("job", READ_JOBS, "A job with its findings, or the parts of an array.")
            .takes(
                JOB,
                whole("attempt", "The default is the latest."),
                CLUSTER,
                whole("record_id", "In place of id."))
            .gives(JobReport[].class, queries::findAny),
        get("samples", READ_JOBS, "The samples of one of an attempt's GPUs, as a run of chunks.")
            .takes(RECORD, text("uuid", "The GPU's.").required(), SINCE, UNTIL, CLUSTER)
            .gives(byte[].class, queries::samples),
        get("samples.csv", READ_JOBS, "An attempt's samples, as `gpuacct job --save` writes them.")
            .takes(RECORD, SINCE, UNTIL)
            .gives(Answer.Download.class, queries::csv),
        get("series", READ_JOBS, "An attempt's utilization, memory and power over time.")
            .takes(
                RECORD,
                SINCE,
                UNTIL,
                whole(
                    "steps",
                    "About how many at most; the default is 600, and the limit "
                        + Charts.MAX_STEPS
                        + "."))
            .gives(JobSeries.class, queries::series),
        get("top", READ_JOBS, "The running ones, with what each GPU does now, 500 at a time.")
            .takes(LIST)
            .gives(JobReport[].class, queries::top));
  }

  public List<Operation> nodes() {
    return List.of(
        get("nodes", READ_CLUSTER, "For staff: every GPU, now.")
            .takes(CLUSTER)
            .gives(NodeGpu[].class, queries::gpus),
        get(
                "node-status",
                READ_NODE_STATUS,
                "For staff: every GPU node, and whether its jobs are measured. The default period is a day.")
            .takes(SINCE, CLUSTER)
            .gives(
                NodeStatus[].class,
                request ->
                    queries.statuses().since(request.timeMs("since_ms"), queries.scope(request))),
        get("agents", READ_CLUSTER, "For staff: when each agent and steward was heard.")
            .takes(CLUSTER)
            .gives(Health.class, queries::health),
        get("unassigned", READ_CLUSTER, "For staff: who used a GPU that they did not hold.")
            .takes(SINCE, CLUSTER)
            .gives(UnassignedReport[].class, queries::unassigned),
        get("faults", READ_CLUSTER, "For staff: the GPUs' faults, newest first.")
            .takes(SINCE, UNTIL, CLUSTER)
            .gives(FaultReport.Hit[].class, queries::faults));
  }

  public List<Operation> reports() {
    return List.of(
        get(
                "accounts",
                READ_REPORTS,
                "The accounts that the caller manages. The default period is a week.")
            .takes(
                withoutAccount(
                    filter(Parameter.by("A row for each of these too.", Group.By.TIMES))))
            .gives(Ranking.class, queries::accounts),
        get("account", READ_REPORTS, "One account's users over a period.")
            .takes(
                withoutAccount(
                    filter(
                        text("name", "The account's.").required(),
                        flag("records", "Its jobs too."),
                        Parameter.by("A row for each of these too.", Group.By.TIMES))))
            .gives(AccountReport.class, queries::account),
        get("waste", READ_REPORTS, "Who held GPUs without using them.")
            .takes(
                filter(
                    Parameter.by("The default is user.", Group.By.OF_WASTE),
                    Parameter.MODEL,
                    LIMIT))
            .gives(Ranking.class, queries::waste),
        get("trend", READ_REPORTS, "GPU time held and used, over time.")
            .takes(FILTER)
            .gives(Trend.class, request -> queries.charts().trend(queries.period(request))));
  }
}
