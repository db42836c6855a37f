package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.KeyValues;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A job's GPUs on one node, as the controller has them. */
final class GresDetail {
  private static final String ANCHOR = "Socks/Node=";
  private static final Pattern NODES = Pattern.compile("Nodes=(\\S+) .*GRES=(\\S*)");

  /** Such as {@code gpu:a100:2(IDX:0-1)} or, for parts since 23.11, {@code shard:3(0/4,3/4)}. */
  private static final Pattern GRANT =
      Pattern.compile(
          "(?:^|,)(?:gres[:/])?(gpu|shard|mps)(?::[^(,]*?)??:(\\d{1,6})\\((IDX:)?([\\d,/-]*)\\)");

  private GresDetail() {}

  /**
   * Reads {@code scontrol -d show job}. That prints the job's name, comment and paths raw, so its
   * owner can add lines. The true ones follow the anchor, which he can repeat but not remove.
   *
   * @return empty if the text may be forged
   */
  static Optional<List<Grant>> fromText(String output, String node) {
    int anchor = output.indexOf(ANCHOR);
    if (anchor < 0 || anchor != output.lastIndexOf(ANCHOR)) {
      return Optional.empty();
    }
    return Optional.of(
        output
            .substring(anchor)
            .lines()
            .skip(1)
            .map(String::strip)
            .takeWhile(line -> line.startsWith("JOB_GRES=") || line.startsWith("Nodes="))
            .map(NODES::matcher)
            .filter(line -> line.lookingAt() && Ranges.names(line.group(1)).contains(node))
            .flatMap(line -> grants(line.group(2)).stream())
            .toList());
  }

  /** Reads {@code squeue --json}, which cannot be forged but is costly and not always installed. */
  static List<Grant> fromJson(String output, String rawId, String node) {
    return Json.grants(output, rawId, node);
  }

  static List<Grant> grants(String gres) {
    List<Grant> grants = new ArrayList<>();
    for (Matcher type = GRANT.matcher(gres); type.find(); ) {
      String kind = type.group(1);
      if (type.group(3) == null) {
        String[] byPosition = type.group(4).split(",", -1);
        for (int i = 0; i < byPosition.length; i++) {
          grants.add(
              new Grant(String.valueOf(i), kind, KeyValues.count(byPosition[i].split("/", 2)[0])));
        }
      } else {
        List<String> positions = Ranges.numbers(type.group(4));
        int count = Integer.parseInt(type.group(2));
        positions.forEach(
            position ->
                grants.add(
                    kind.equals(Grant.WHOLE)
                        ? Grant.whole(position)
                        : new Grant(position, kind, count / positions.size())));
      }
    }
    return grants.stream().filter(grant -> grant.parts() > 0).distinct().toList();
  }

  /** A class of its own, so that a node loads the JSON library only when it has to. */
  private static final class Json {
    static List<Grant> grants(String output, String rawId, String node) {
      try {
        for (JsonNode job : JsonMapper.shared().readTree(output).path("jobs")) {
          if (job.path("job_id").asString("").equals(rawId)) {
            int place = Ranges.names(job.path("nodes").asString("")).indexOf(node);
            return GresDetail.grants(job.path("gres_detail").path(place).asString(""));
          }
        }
        return List.of();
      } catch (JacksonException e) {
        throw new Failure("squeue --json printed something that is not JSON", e);
      }
    }
  }
}
