package org.gpuacct.schedulers.htcondor;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.schedulers.KeyValues;

/**
 * Asks a pool's collector for its machines with GPUs, but for glide-ins. One that is down drops out
 * of its list.
 */
final class Machines {
  private static final List<String> COLUMNS =
      List.of("Machine", "State", "Draining", "DetectedGPUs", "TotalGPUs");

  private Machines() {}

  static List<SchedulerNode> withGpus(CondorCommands commands) {
    Map<String, List<Map<String, String>>> slots =
        commands
            .table(
                List.of(
                    "condor_status",
                    "-startd",
                    "-constraint",
                    "TotalGPUs > 0 && (GLIDEIN_Site ?: GLIDEIN_Name) is undefined"),
                COLUMNS)
            .stream()
            .collect(
                Collectors.groupingBy(slot -> PastJob.shortName(slot.getOrDefault("Machine", ""))));
    return slots.entrySet().stream()
        .map(machine -> node(machine.getKey(), machine.getValue()))
        .toList();
  }

  private static SchedulerNode node(String name, List<Map<String, String>> slots) {
    List<String> states =
        slots.stream()
            .map(
                slot ->
                    "true".equals(slot.get("Draining"))
                        ? "Drained"
                        : slot.getOrDefault("State", ""))
            .toList();
    String state =
        Stream.of("Drained", "Claimed", "Unclaimed")
            .filter(states::contains)
            .findFirst()
            .orElse(states.getFirst());
    // The total counts a GPU once for each of the jobs that may share it.
    long named =
        Stream.of(slots.getFirst().getOrDefault("DetectedGPUs", "").split("[, ]+", -1))
            .filter(id -> id.matches(".*\\D.*"))
            .distinct()
            .count();
    int total = KeyValues.count(slots.getFirst().get("TotalGPUs"));
    return new SchedulerNode(
        name,
        state,
        !state.equals("Drained") && !state.equals("Owner"),
        named == 0 ? total : Math.min(total, (int) named));
  }
}
