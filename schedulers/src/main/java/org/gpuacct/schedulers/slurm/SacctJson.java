package org.gpuacct.schedulers.slurm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import tools.jackson.databind.JsonNode;

/**
 * One job of {@code sacct --json}, from Slurm 21.08 on, as the records that its text would have.
 */
final class SacctJson {
  private static final Map<String, String> FIELDS =
      Map.ofEntries(
          Map.entry("jobidraw", "/job_id"),
          Map.entry("cluster", "/cluster"),
          Map.entry("user", "/user"),
          Map.entry("account", "/account"),
          Map.entry("partition", "/partition"),
          Map.entry("state", "/state/current"),
          Map.entry("submit", "/time/submission"),
          Map.entry("eligible", "/time/eligible"),
          Map.entry("start", "/time/start"),
          Map.entry("end", "/time/end"),
          Map.entry("suspended", "/time/suspended"),
          Map.entry("nodelist", "/nodes"),
          Map.entry("admincomment", "/comment/administrator"),
          Map.entry("jobname", "/name"));

  private SacctJson() {}

  /** The job's, and then its steps'. */
  static List<Map<String, String>> records(JsonNode job) {
    if (!job.has("time")) {
      throw new BadLine("it has no times, so it may be squeue's");
    }
    Map<String, String> record = new HashMap<>();
    FIELDS.forEach((name, pointer) -> record.put(name, text(job.at(pointer))));
    record.put(
        "jobid",
        part(job.path("array"), "_", "task_id")
            .or(() -> part(job.path("het"), "+", "job_offset"))
            .orElse(text(job.path("job_id"))));
    record.put("alloctres", tres(job.at("/tres/allocated")));
    record.put("exitcode", text(job.at("/exit_code/return_code")) + ":0");
    return Stream.concat(
            Stream.of(record),
            job.path("steps")
                .valueStream()
                .map(
                    step ->
                        Map.of(
                            "jobid",
                            "0.step",
                            "tresusageinmax",
                            tres(step.at("/tres/requested/max")))))
        .toList();
  }

  private static Optional<String> part(JsonNode whole, String mark, String number) {
    String id = text(whole.path("job_id"));
    return id.matches("|0") || text(whole.path(number)).isEmpty()
        ? Optional.empty()
        : Optional.of(id + mark + text(whole.path(number)));
  }

  private static String tres(JsonNode list) {
    return list.valueStream()
        .filter(one -> text(one.path("type")).matches("gres|cpu"))
        .map(
            one ->
                (text(one.path("type")) + "/" + text(one.path("name"))).replaceFirst("/$", "")
                    + "="
                    + text(one.path("count")))
        .collect(Collectors.joining(","));
  }

  /** Since 23.02 a number may come with whether it is set, and since 23.11 a state in a list. */
  private static String text(JsonNode value) {
    if (value.isObject()) {
      return value.path("set").asBoolean(false) ? text(value.path("number")) : "";
    }
    return value.isArray() ? text(value.path(0)) : value.isNull() ? "" : value.asString("");
  }
}
