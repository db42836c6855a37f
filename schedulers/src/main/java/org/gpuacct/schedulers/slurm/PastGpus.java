package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.history.HistoryFile;

/** Tells from a past job's AllocTRES which models it held, and how much of a card each was. */
final class PastGpus {
  private static final Pattern ENTRY =
      Pattern.compile("gres/(gpu|shard|mps)(?::([^=,]+))?=(\\d{1,6})\\b");
  private static final Pattern PROFILE =
      Pattern.compile("(?i)(?:(\\d)c[._-])?(\\d)g[._-]?\\d{1,4}gb");

  /** An A30 and an RTX PRO 6000 have four compute slices, and other cards seven. */
  private static final Pattern OF_FOUR =
      Pattern.compile("(?i)a30|rtx|1g.?6gb|2g.?12gb|4g.?24gb|2g.?48gb|4g.?96gb");

  private final HistoryFile file;
  private final Map<String, Map<String, String>> resourcesByCluster = new HashMap<>();

  PastGpus(HistoryFile file) {
    this.file = file;
  }

  static boolean areIn(String tres) {
    return ENTRY.matcher(tres).results().anyMatch(entry -> Integer.parseInt(entry.group(3)) > 0);
  }

  List<PastJob.Gpus> of(String tres, String cluster, List<String> nodes) {
    Map<String, String> all =
        resourcesByCluster.computeIfAbsent(cluster, SlurmNodes::resourcesIfLocal);
    List<String> resources =
        nodes.stream().map(node -> all.getOrDefault(node, "")).distinct().toList();
    List<PastJob.Gpus> gpus = new ArrayList<>();
    counts(tres, Grant.WHOLE)
        .forEach(
            (type, count) ->
                gpus.add(type.isEmpty() ? untyped(count, resources) : typed(type, count)));
    if (gpus.isEmpty()) {
      Stream.of("shard", "mps")
          .forEach(
              kind ->
                  counts(tres, kind)
                      .forEach(
                          (type, count) ->
                              gpus.add(shared(kind, type, count, nodes.size(), resources))));
    }
    return gpus;
  }

  /**
   * For a job that had another number of GPUs at its most. Nothing is said of plain whole cards.
   */
  static List<PastJob.Gpus> fitted(List<PastJob.Gpus> gpus, int count) {
    int sum = gpus.stream().mapToInt(PastJob.Gpus::count).sum();
    if (gpus.stream().allMatch(some -> some.model() == null && some.share() == 1)) {
      return List.of();
    }
    return PastJob.Gpus.asCount(
        gpus, count, gpus.stream().mapToDouble(PastJob.Gpus::cards).sum() / sum);
  }

  /** By type. The plain entry repeats the typed ones, and only its rest has the empty type. */
  private static Map<String, Integer> counts(String tres, String kind) {
    Map<String, Integer> counts = new TreeMap<>();
    ENTRY
        .matcher(tres)
        .results()
        .filter(entry -> entry.group(1).equals(kind))
        .forEach(
            entry ->
                counts.put(
                    requireNonNullElse(entry.group(2), ""), Integer.valueOf(entry.group(3))));
    int sum = counts.values().stream().mapToInt(count -> count).sum();
    counts.computeIfPresent("", (_, plain) -> plain - (sum - plain));
    counts.values().removeIf(count -> count <= 0);
    return counts;
  }

  private static PastJob.Gpus typed(String type, int count) {
    Matcher profile = PROFILE.matcher(type);
    double share =
        !profile.find()
            ? 1
            : Double.parseDouble(requireNonNullElse(profile.group(1), profile.group(2)))
                / (OF_FOUR.matcher(type).find() ? 4 : 7);
    return new PastJob.Gpus(type.isEmpty() ? null : type, count, Math.min(1, share));
  }

  private PastJob.Gpus untyped(int count, List<String> resources) {
    List<PastJob.Gpus> possible =
        types(resources).stream().map(type -> typed(type, count)).toList();
    List<Double> shares = possible.stream().map(PastJob.Gpus::share).distinct().toList();
    if (shares.size() > 1) {
      file.note(
          "some jobs ran on nodes with MIG slices and their records name no type, so their share of a GPU is unknown; Slurm records the types that AccountingStorageTRES lists");
      return new PastJob.Gpus(null, count, PastJob.Gpus.UNKNOWN_SHARE);
    }
    if (!shares.isEmpty() && shares.getFirst() < 1) {
      noteUseOfNodes();
    }
    return possible.size() == 1
        ? possible.getFirst()
        : new PastJob.Gpus(null, count, shares.isEmpty() ? 1 : shares.getFirst());
  }

  private PastJob.Gpus shared(
      String kind, String type, int parts, int nodeCount, List<String> resources) {
    List<String> types = type.isEmpty() ? types(resources) : List.of(type);
    PastJob.Gpus whole = typed(types.size() == 1 ? types.getFirst() : "", 1);
    Integer given = file.options().sharesPerGpu().get(kind);
    List<Double> perGpu =
        given != null
            ? List.of((double) given)
            : resources.stream().map(node -> perGpu(node, kind, type)).distinct().toList();
    if (perGpu.size() != 1 || perGpu.getFirst() == 0) {
      file.note(
          "the share of a GPU that jobs with gres/"
              + kind
              + " held is unknown, so their time is in no total; import it again on a host of that cluster, or say how many make a GPU, as in --shares-per-gpu "
              + kind
              + (kind.equals("mps") ? "=100" : "=8"));
      return new PastJob.Gpus(whole.model(), Math.max(1, nodeCount), PastJob.Gpus.UNKNOWN_SHARE);
    }
    if (given == null) {
      noteUseOfNodes();
    }
    double gpus = parts / perGpu.getFirst();

    int count = Math.max(Math.max(1, nodeCount), (int) Math.ceil(gpus));
    return new PastJob.Gpus(whole.model(), count, whole.share() * gpus / count);
  }

  /** 0 where the node does not tell. */
  private static double perGpu(String resources, String kind, String type) {
    Map<String, Integer> gpus = Gres.counts(resources, Grant.WHOLE);
    Map<String, Integer> parts = Gres.counts(resources, kind);
    List<Double> ratios =
        parts.entrySet().stream()
            .filter(some -> type.isEmpty() || some.getKey().isEmpty() || some.getKey().equals(type))
            .map(
                some ->
                    (double) some.getValue()
                        / (some.getKey().isEmpty()
                            ? Gres.total(resources, Grant.WHOLE)
                            : gpus.getOrDefault(some.getKey(), 0)))
            .distinct()
            .toList();
    return ratios.size() == 1 && Double.isFinite(ratios.getFirst()) ? ratios.getFirst() : 0;
  }

  private static List<String> types(List<String> resources) {
    return resources.contains("")
        ? List.of()
        : resources.stream()
            .flatMap(node -> Gres.counts(node, Grant.WHOLE).keySet().stream())
            .distinct()
            .toList();
  }

  private void noteUseOfNodes() {
    file.note(
        "the shares of a GPU that its records leave open are those of the nodes as they are today");
  }
}
