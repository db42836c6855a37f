package org.gpuacct.schedulers.pbs;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.schedulers.KeyValues;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Asks the PBS server for its hosts with GPUs. */
final class Pbsnodes {
  private static final Pattern CLOSED =
      Pattern.compile("down|offline|unknown|stale|unresolvable|maintenance|sleep|provisioning");

  private Pbsnodes() {}

  static List<SchedulerNode> withGpus(PbsCommands commands) {
    Programs.Result result = commands.run("pbsnodes", List.of("-a", "-v", "-F", "json"));
    return result.err().contains("no node list") ? List.of() : parse(result.outOrFail());
  }

  /** A host may be cut into several vnodes. It takes jobs while one of those with GPUs does. */
  static List<SchedulerNode> parse(String output) {
    Map<String, SchedulerNode> hosts = new LinkedHashMap<>();
    try {
      for (JsonNode vnode : JsonMapper.shared().readTree(output).path("nodes")) {
        String host = PastJob.shortName(vnode.at("/resources_available/host").asString(""));
        String state = vnode.path("state").asString("");
        int gpus = KeyValues.count(vnode.at("/resources_available/ngpus").asString(""));
        if (gpus > 0) {
          hosts.merge(
              host,
              new SchedulerNode(
                  host,
                  state,
                  !CLOSED.matcher(state).find(),
                  gpus,
                  "",
                  state.matches("sleep|(wait-)?provisioning"),
                  vnode.has("queue") ? List.of(vnode.path("queue").asString("")) : List.of()),
              (one, other) ->
                  new SchedulerNode(
                      host,
                      (one.takesJobs() ? one : other).state(),
                      one.takesJobs() || other.takesJobs(),
                      one.gpuCount() + other.gpuCount(),
                      "",
                      one.isAsleep() || other.isAsleep(),
                      Stream.concat(one.partitions().stream(), other.partitions().stream())
                          .distinct()
                          .toList()));
        }
      }
    } catch (JacksonException e) {
      throw new Failure("pbsnodes -F json printed something that is not JSON", e);
    }
    return List.copyOf(hosts.values());
  }
}
