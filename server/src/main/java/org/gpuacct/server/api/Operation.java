package org.gpuacct.server.api;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.core.JobState;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.client.Token;
import org.gpuacct.core.report.AccountReport;
import org.gpuacct.core.report.FaultReport;
import org.gpuacct.core.report.Group;
import org.gpuacct.core.report.Health;
import org.gpuacct.core.report.ImportReport;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.JobSeries;
import org.gpuacct.core.report.NodeGpu;
import org.gpuacct.core.report.NodeStatus;
import org.gpuacct.core.report.PersonalToken;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.core.report.Ranking;
import org.gpuacct.core.report.Replay;
import org.gpuacct.core.report.SignInLink;
import org.gpuacct.core.report.TokenReport;
import org.gpuacct.core.report.Trend;
import org.gpuacct.core.report.UnassignedReport;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.Listing;

/**
 * What a route takes and gives. The server refuses other parameters, and describes itself by this.
 *
 * @param answer the record that its JSON has, or an array of them; text and bytes stand for
 *     themselves
 */
record Operation(String summary, Class<?> answer, List<Parameter> parameters) {
  /** One of a query string. Its schema is JSON Schema. */
  record Parameter(
      String name, String description, Map<String, Object> schema, boolean isRequired) {
    Parameter required() {
      return new Parameter(name, description, schema, true);
    }

    Parameter repeatable() {
      return new Parameter(name, description, Map.of("type", "array", "items", schema), false);
    }
  }

  private static final Parameter CLUSTER = text("cluster", "Only in this cluster.");
  private static final Parameter SINCE =
      whole("since_ms", "The period's start, in milliseconds since the epoch.");
  private static final Parameter UNTIL = whole("until_ms", "The period's end.");
  private static final Parameter LIMIT =
      whole("limit", "The most rows to give, up to " + Jobs.MAX_LISTED + ".");
  private static final Parameter RECORD = whole("record_id", "As in the job object.").required();
  private static final Parameter JOB = text("id", "The job's id, as users write it.");
  private static final Parameter NAME = text("name", "The token's name.").required();
  private static final Parameter REASON = text("reason", "It goes on record.").required();
  private static final Parameter USER = text("user", "Only this user's.");
  private static final Parameter ACCOUNT =
      text("account", "Only this account's, and those of the accounts below it.");
  private static final Parameter PARTITION = text("partition", "Only this partition's or queue's.");
  private static final List<Parameter> FILTER =
      List.of(
          CLUSTER,
          SINCE,
          UNTIL,
          flag("mine", "Only the caller's own jobs."),
          USER,
          ACCOUNT,
          PARTITION,
          flag("imported", "Only the imported jobs, or with false only the others."),
          word("state", "Only jobs in one of these states.", JobState.class).repeatable());
  private static final List<Parameter> LIST =
      filter(
          text("search", "Only jobs with this in their id, name, user or account."),
          word("sort", "The default is start.", Listing.Sort.class),
          word("order", "The default is desc.", Queries.Order.class),
          whole(
              "after",
              "The last record_id of the page before. A full page names the next in its Link header."),
          LIMIT);

  static Operation of(Route route) {
    return switch (route) {
      case HEALTH ->
          of("Whether the server runs and can store what it gets. Anyone may ask.", String.class);
      case OPENAPI -> of("This description. Anyone may ask.", Object.class);
      case JOBS ->
          new Operation(
              "The attempts that the caller may see, 100 at a time.", JobReport[].class, LIST);
      case TOP ->
          new Operation(
              "The running ones, with what each GPU does now, 500 at a time.",
              JobReport[].class,
              LIST);
      case JOB ->
          of(
              "A job with its findings, or the parts of an array.",
              JobReport[].class,
              JOB.required(),
              whole("attempt", "The default is the latest."),
              CLUSTER);
      case SAMPLES ->
          of(
              "The samples of one of an attempt's GPUs, as a run of chunks.",
              byte[].class,
              RECORD,
              text("uuid", "The GPU's.").required(),
              SINCE,
              UNTIL,
              CLUSTER);
      case SAMPLES_CSV ->
          of(
              "An attempt's samples, as `gpuacct job --save` writes them.",
              Answer.Download.class,
              RECORD,
              SINCE,
              UNTIL);
      case SERIES ->
          of(
              "An attempt's utilization, memory and power over time.",
              JobSeries.class,
              RECORD,
              SINCE,
              UNTIL,
              whole(
                  "steps",
                  "About how many at most; the default is 600, and the limit "
                      + Charts.MAX_STEPS
                      + "."));
      case NODES -> of("For staff: every GPU, now.", NodeGpu[].class, CLUSTER);
      case NODE_STATUS ->
          of(
              "For staff: every GPU node, and whether its jobs are measured. The default period is a day.",
              NodeStatus[].class,
              SINCE,
              CLUSTER);
      case AGENTS -> of("For staff: when each agent and steward was heard.", Health.class, CLUSTER);
      case UNASSIGNED ->
          of(
              "For staff: who used a GPU that they did not hold.",
              UnassignedReport[].class,
              SINCE,
              CLUSTER);
      case FAULTS ->
          of(
              "For staff: the GPUs' faults, newest first.",
              FaultReport.Hit[].class,
              SINCE,
              UNTIL,
              CLUSTER);
      case ACCOUNTS ->
          new Operation(
              "The accounts that the caller manages. The default period is a week.",
              Ranking.class,
              withoutAccount(FILTER));
      case ACCOUNT ->
          new Operation(
              "One account's users over a period.",
              AccountReport.class,
              withoutAccount(
                  filter(
                      text("name", "The account's.").required(),
                      flag("records", "Its jobs too."))));
      case WASTE ->
          new Operation(
              "Who held GPUs without using them.",
              Ranking.class,
              filter(
                  word("by", "The default is user.", Group.By.class).repeatable(),
                  text("model", "Only GPUs with this in their model's name."),
                  LIMIT));
      case TREND -> new Operation("GPU time held and used, over time.", Trend.class, FILTER);
      case NO_GPU -> of("Mails the admin the body, once an hour for each user.", String.class);
      case POLICY ->
          new Operation(
              "The rules, the jobs at risk and the log.", PolicyReport.class, filter(LIMIT));
      case SIMULATE ->
          new Operation(
              "For staff: what rules would have done.",
              Replay.class,
              filter(
                  text("rule", "One of the configuration's; the default is all."),
                  whole("window_ms", "Tries a rule with this window instead."),
                  number("below_pct", "That rule's threshold."),
                  whole("idle_gpus", "How many GPUs it wants idle; the default is all."),
                  whole("grace_ms", "Its grace after a job's start."),
                  whole("after", "The next of the answer before.")));
      case SNOOZE ->
          of(
              "For a job's owner: keeps the rules off it.",
              String.class,
              JOB.required(),
              whole("span_ms", "For how long.").required(),
              REASON,
              CLUSTER);
      case EXEMPT ->
          of(
              "For admins: spares the jobs that have all that is named.",
              String.class,
              text("job", "Only this job."),
              USER,
              ACCOUNT,
              PARTITION,
              number("memory_above_pct", "Only while it uses so much of a GPU's memory."),
              UNTIL,
              REASON,
              CLUSTER);
      case UNEXEMPT ->
          of(
              "For admins: ends an exemption.",
              String.class,
              whole("id", "The exemption's.").required());
      case PAUSE -> of("For admins: stops the policy.", String.class);
      case RESUME -> of("For admins: lets the policy go on.", String.class);
      case TOKENS -> of("For admins: the hosts' tokens.", TokenReport[].class);
      case TOKEN_CREATE ->
          of(
              "For admins: makes a host's token.",
              String.class,
              NAME,
              word("role", "The default is node.", Token.Role.class),
              text("nodes", "The names that it may speak for."),
              CLUSTER);
      case TOKEN_ROTATE ->
          of(
              "For admins: replaces a host's token.",
              String.class,
              NAME,
              whole("grace_ms", "How long the old one still works."));
      case TOKEN_REVOKE -> of("For admins: ends a host's token.", String.class, NAME);
      case PERSONAL_TOKENS ->
          of("The caller's personal tokens; for an admin, everyone's.", PersonalToken[].class);
      case PERSONAL_TOKEN_CREATE ->
          of(
              "Makes a token that reads what the caller may.",
              String.class,
              NAME,
              whole(
                  "until_ms", "When it lapses: in 90 days by default, and in ten years at most."));
      case PERSONAL_TOKEN_REVOKE ->
          of(
              "Ends a personal token.",
              String.class,
              NAME,
              text("user", "For admins: whose it is."));
      case LINK ->
          of("Makes a link that signs the caller in to the pages.", SignInLink.class, JOB, CLUSTER);
      case ENDPOINT -> of("For admins: how other hosts find the server.", ServerAddress.class);
      case CLUSTERS -> of("For admins: the names of the clusters on record.", String[].class);
      case IMPORT -> of("For admins: takes in jobs or samples of the past.", ImportReport.class);
      case IMPORT_JOIN ->
          of(
              "For admins: joins imported samples to some of the imported jobs.",
              ImportReport.Turn.class);
      case IMPORT_FORGET ->
          of(
              "For admins: removes all that was imported into a cluster.",
              String.class,
              CLUSTER.required(),
              text("node", "Only this node's samples."));
      case BATCHES -> of("For agents: samples and allocations.", String.class);
      case AGENT_STATUS ->
          of("For agents: their version, their hook and how many GPUs they see.", String.class);
      case NODE_LIST -> of("For stewards: the scheduler's GPU nodes.", String.class);
      case SURVEY -> of("For stewards: the scheduler's facts of jobs.", String.class);
      case ACCOUNT_TREE -> of("For stewards: the accounts and their managers.", String.class);
      case QUESTIONS ->
          of(
              "For stewards: the attempts to ask about.",
              byte[].class,
              CLUSTER.required(),
              flag("urgent", "Only those that have just started or ended."));
      case ORDERS -> of("For stewards: the next job to stop.", byte[].class);
      case SUMMARIES -> of("For stewards: totals to write back.", byte[].class);
    };
  }

  List<String> names() {
    return parameters.stream().map(Parameter::name).toList();
  }

  private static Operation of(String summary, Class<?> answer, Parameter... parameters) {
    return new Operation(summary, answer, List.of(parameters));
  }

  private static List<Parameter> filter(Parameter... more) {
    return Stream.concat(FILTER.stream(), Stream.of(more)).toList();
  }

  private static List<Parameter> withoutAccount(List<Parameter> parameters) {
    return parameters.stream().filter(one -> !one.equals(ACCOUNT)).toList();
  }

  private static Parameter text(String name, String description) {
    return new Parameter(name, description, Map.of("type", "string"), false);
  }

  private static Parameter whole(String name, String description) {
    return new Parameter(name, description, Map.of("type", "integer", "format", "int64"), false);
  }

  private static Parameter number(String name, String description) {
    return new Parameter(name, description, Map.of("type", "number"), false);
  }

  private static Parameter flag(String name, String description) {
    return new Parameter(name, description, Map.of("type", "boolean"), false);
  }

  private static <T extends Enum<T>> Parameter word(
      String name, String description, Class<T> type) {
    List<String> words =
        EnumSet.allOf(type).stream().map(one -> one.name().toLowerCase(Locale.ROOT)).toList();
    return new Parameter(name, description, Map.of("type", "string", "enum", words), false);
  }
}
