package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.HostName;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.gpuacct.model.SchedulerNode;
import org.jspecify.annotations.Nullable;

/** What the controller says of nodes. */
final class SlurmNodes {
  /**
   * With any other state, or a mark behind it such as that of a node which is off, no job starts.
   */
  private static final Pattern TAKES_JOBS =
      Pattern.compile("(idle|mixed|allocated|completing|planned|reserved|blocked)[+-]?");

  /** The marks of power saving. */
  private static final Pattern ASLEEP =
      Pattern.compile(
          "(idle|mixed|allocated|completing|planned|reserved)[~#%!]|power(ed|ing)?_(down|up)");

  private static final Pattern TYPE = Pattern.compile("\\bgpu:([\\w.-]+):\\d");

  private SlurmNodes() {}

  /**
   * A node is listed once for each of its partitions. Its request names the default one, or else
   * the first.
   */
  static List<SchedulerNode> withGpus(SlurmCommands commands) {
    Map<String, SchedulerNode> nodes = new LinkedHashMap<>();
    Map<String, List<String>> partitions = new HashMap<>();
    for (String line :
        sinfo(commands, "NodeList:|,StateLong:|,Partition:|,Gres:").lines().toList()) {
      String[] cells = line.split("\\|", 4);
      int gpus = cells.length == 4 ? Gres.total(cells[3], Grant.WHOLE) : 0;
      if (gpus == 0) {
        continue;
      }
      partitions.computeIfAbsent(cells[0], _ -> new ArrayList<>()).add(cells[2].replace("*", ""));
      if (cells[2].endsWith("*") || !nodes.containsKey(cells[0])) {
        nodes.put(
            cells[0],
            new SchedulerNode(
                cells[0],
                cells[1],
                TAKES_JOBS.matcher(cells[1]).matches(),
                gpus,
                request(cells[2], cells[3]),
                ASLEEP.matcher(cells[1]).matches(),
                List.of()));
      }
    }
    return nodes.values().stream()
        .map(node -> node.in(partitions.getOrDefault(node.name(), List.of())))
        .toList();
  }

  /** Of a node with several types, nothing tells which is which model. */
  private static String request(String partition, String resources) {
    List<String> types =
        TYPE.matcher(resources).results().map(type -> type.group(1)).distinct().toList();
    return types.size() > 1
        ? ""
        : "--partition="
            + partition.replace("*", "")
            + " --gres=gpu:"
            + (types.isEmpty() ? "" : types.getFirst() + ":")
            + "{n}";
  }

  /** Each node's resources, if this host is of that cluster and its controller answers. */
  static Map<String, String> resourcesIfLocal(String cluster) {
    try {
      return Programs.find("sinfo").isEmpty()
              || SlurmConf.find().isEmpty()
              || !SlurmCommands.SYSTEM.cluster().equalsIgnoreCase(cluster)
          ? Map.of()
          : sinfo(SlurmCommands.SYSTEM, "NodeList:|,Gres:")
              .lines()
              .map(line -> line.split("\\|", 2))
              .filter(cells -> cells.length == 2)
              .collect(Collectors.toMap(cells -> cells[0], cells -> cells[1], (first, _) -> first));
    } catch (Failure _) {
      return Map.of();
    }
  }

  /** One of sinfo's fields, for which the controller sends this node's record alone. */
  static String ask(String node, String field) {
    return sinfo(SlurmCommands.SYSTEM, field + ":", "--nodes=" + node)
        .lines()
        .findFirst()
        .orElse("")
        .strip();
  }

  /** The first partition that is up and has GPUs, on one node if that is named. */
  static Optional<String> gpuPartition(@Nullable String node) {
    return sinfo(SlurmCommands.SYSTEM, "Partition:|,Available:|,NodeList:|,Gres:")
        .lines()
        .map(line -> line.split("\\|", 4))
        .filter(
            cells ->
                cells.length == 4 && cells[1].equals("up") && Gres.total(cells[3], Grant.WHOLE) > 0)
        .filter(cells -> node == null || node.equals(cells[2]))
        .map(cells -> cells[0])
        // The default one has a star.
        .min(Comparator.comparing(name -> !name.endsWith("*")))
        .map(name -> name.replace("*", ""));
  }

  /** This host's names. No daemon is asked. */
  static List<String> ownNames() {
    String aliases =
        Programs.find("scontrol").isEmpty() || SlurmConf.find().isEmpty()
            ? ""
            : SlurmCommands.SYSTEM.run("scontrol", "show", "aliases").out().strip();
    // A dynamic node is in no file.
    return aliases.isEmpty()
        ? List.of(
            Daemons.named("slurmd").stream()
                .flatMap(slurmd -> Daemons.option(slurmd, "-N").stream())
                .findFirst()
                .orElseGet(HostName::get))
        : List.of(aliases.split("\\s+", -1));
  }

  private static String sinfo(SlurmCommands commands, String format, String... filter) {
    return commands
        .run(
            Stream.concat(
                    Stream.of(
                        "sinfo", "--local", "--all", "--noheader", "--Node", "--Format=" + format),
                    Stream.of(filter))
                .toArray(String[]::new))
        .outOrFail();
  }
}
