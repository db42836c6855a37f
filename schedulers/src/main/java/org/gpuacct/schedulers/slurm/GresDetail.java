package org.gpuacct.schedulers.slurm;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpuacct.core.Failure;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The positions of a job's GPUs on one node, as the controller has them. */
final class GresDetail {
  private static final String ANCHOR = "Socks/Node=";
  private static final Pattern NODES = Pattern.compile("Nodes=(\\S+) .*GRES=(\\S*)");
  private static final Pattern POSITIONS =
      Pattern.compile("(?:^|,)(?:gres[:/])?(?:gpu|shard|mps)(?::[^(]*)?\\(IDX:([\\d,-]*)\\)");

  private GresDetail() {}

  /**
   * Reads {@code scontrol -d show job}. That prints the job's name, comment and paths raw, so its
   * owner can add lines. The true ones follow the anchor, which he can repeat but not remove.
   *
   * @return empty if the text may be forged
   */
  static Optional<List<String>> fromText(String output, String node) {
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
            .flatMap(line -> positions(line.group(2)).stream())
            .toList());
  }

  /** Reads {@code squeue --json}, which cannot be forged but is costly and not always installed. */
  static List<String> fromJson(String output, String rawId, String node) {
    return Json.positions(output, rawId, node);
  }

  private static List<String> positions(String gres) {
    return POSITIONS
        .matcher(gres)
        .results()
        .flatMap(type -> Ranges.numbers(type.group(1)).stream())
        .distinct()
        .toList();
  }

  /** A class of its own, so that a node loads the JSON library only when it has to. */
  private static final class Json {
    static List<String> positions(String output, String rawId, String node) {
      try {
        for (JsonNode job : JsonMapper.shared().readTree(output).path("jobs")) {
          if (job.path("job_id").asString("").equals(rawId)) {
            int place = Ranges.names(job.path("nodes").asString("")).indexOf(node);
            return GresDetail.positions(job.path("gres_detail").path(place).asString(""));
          }
        }
        return List.of();
      } catch (JacksonException e) {
        throw new Failure("squeue --json printed something that is not JSON", e);
      }
    }
  }
}
