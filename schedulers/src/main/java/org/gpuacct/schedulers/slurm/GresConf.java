package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.schedulers.KeyValues;

/** The lines of gres.conf that are for one node. */
record GresConf(List<SlurmConf.Line> lines, String autoDetect) {
  /**
   * Slurm takes the lines for all nodes first, and a node's own AutoDetect before the general one.
   */
  static GresConf of(SlurmConf file, String node) {
    List<SlurmConf.Line> lines =
        Stream.concat(
                file.lines().stream().filter(line -> line.startsWith("Name")),
                file.lines().stream().filter(line -> line.isForNode(node)))
            .toList();
    String autoDetect =
        Stream.concat(
                file.lines().stream().filter(line -> line.isForNode(node)),
                file.lines().reversed().stream().filter(line -> line.startsWith("AutoDetect")))
            .map(line -> line.get("AutoDetect").toLowerCase(Locale.ROOT))
            .filter(word -> !word.isEmpty())
            .findFirst()
            .orElse("off");
    return new GresConf(lines, autoDetect);
  }

  /**
   * The node's GPUs before any is detected: for each of its types, the first that gres.conf has.
   *
   * @param resources the node's {@code Gres} in slurm.conf
   */
  List<Gres> gpus(String resources) {
    List<Gres> listed = linesOf(Grant.WHOLE).flatMap(GresConf::gpusOf).toList();
    List<Gres> gpus = new ArrayList<>();
    Gres.counts(resources, Grant.WHOLE)
        .forEach(
            (type, count) ->
                Stream.concat(
                        listed.stream()
                            .filter(gpu -> type.isEmpty() || gpu.type().equalsIgnoreCase(type))
                            .map(gpu -> gpu.withType(type)),
                        Stream.generate(() -> new Gres(type, "", Gres.NO_LINK)))
                    .limit(count)
                    .forEach(gpus::add));
    return gpus;
  }

  /** Into how many parts of a kind each GPU is cut. Where no file is named, all get their share. */
  List<Integer> parts(String kind, String resources, List<Gres> gpus) {
    Map<String, Integer> byFiles = new HashMap<>();
    linesOf(kind)
        .forEach(
            line ->
                files(line)
                    .forEach(
                        files ->
                            byFiles.put(
                                files, KeyValues.count(line.get("Count")) / files(line).size())));
    List<Integer> parts = new ArrayList<>();
    int rest = Gres.total(resources, kind);
    for (Gres gpu : gpus) {
      parts.add(
          byFiles.isEmpty()
              ? rest / (gpus.size() - parts.size())
              : Math.min(rest, byFiles.getOrDefault(gpu.files(), 0)));
      rest -= parts.getLast();
    }
    return parts;
  }

  private Stream<SlurmConf.Line> linesOf(String kind) {
    return lines.stream().filter(line -> line.get("Name").equalsIgnoreCase(kind));
  }

  private static Stream<Gres> gpusOf(SlurmConf.Line line) {
    int link = List.of((line.get("Links") + line.get("Link")).split(",", -1)).indexOf("-1");
    List<String> files = files(line);
    return (files.isEmpty()
            ? Collections.nCopies(Math.max(1, KeyValues.count(line.get("Count"))), "")
            : files)
        .stream().map(own -> new Gres(line.get("Type"), own, link < 0 ? Gres.NO_LINK : link));
  }

  /** Those of each GPU that a line stands for. */
  private static List<String> files(SlurmConf.Line line) {
    return line.get("MultipleFiles").isEmpty()
        ? Ranges.names(line.get("File") + line.get("Files"))
        : List.of(String.join(",", Ranges.names(line.get("MultipleFiles"))));
  }
}
