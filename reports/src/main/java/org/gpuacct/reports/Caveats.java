package org.gpuacct.reports;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Units;

/** What a reader must know so as not to misread a job's figures. */
public final class Caveats {
  public static final String SIMULATED = "These GPUs are simulated.";

  public static final String IMPORTED_MARK = "* Imported from history.";

  private Caveats() {}

  /** For a report over many jobs; empty if none of them was imported. */
  public static Optional<String> ofImports(PeriodRow total) {
    return total.importedGpuSeconds() == 0
        ? Optional.empty()
        : Optional.of(
            "* Imported from history: "
                + Units.percent(100 * total.importedGpuSeconds() / total.gpuSeconds())
                + " of the time held.");
  }

  /** Empty for none. */
  public static Optional<String> ofUnknownShares(int jobs) {
    return jobs == 0
        ? Optional.empty()
        : Optional.of(
            "These hours lack "
                + Units.count(jobs, "imported job")
                + " whose share of a GPU is unknown; `gpuacct import --shares-per-gpu` tells it.");
  }

  /** A sentence or two each. */
  public static List<String> of(JobReport job) {
    List<String> notes = new ArrayList<>();
    int unseen = job.gpuCount() - job.gpus().size();
    if (job.imported()) {
      notes.add(ofImport(job, unseen));
    } else if (unseen > 0) {
      notes.add(
          "No agent has reported "
              + (job.gpus().isEmpty() ? "this job's GPUs" : unseen + " of its GPUs")
              + ": that time is unmeasured, not idle.");
    }
    List<Live> stale = job.lives().filter(Live::stale).toList();
    if (!stale.isEmpty()) {
      notes.add(
          "No reading comes from "
              + stale.size()
              + " of its GPUs ("
              + stale.getFirst().staleness()
              + "): that time is unmeasured, not idle.");
    }
    notes.addAll(ofGaps(job));
    String where = job.utilizationPct() == null ? "" : " on some of its GPUs";
    job.gpus().stream()
        .filter(gpu -> gpu.utilizationPct() == null)
        .flatMap(gpu -> Stream.ofNullable(gpu.limitation()))
        .distinct()
        .forEach(why -> notes.add("Utilization is unknown" + where + ": " + why + "."));
    if (job.shared()) {
      notes.addAll(ofSharing(job));
    }
    if (job.othersGpuSeconds() > 0) {
      notes.add(
          "Someone else's processes were on this job's GPUs for "
              + Units.gpuTime(job.othersGpuSeconds())
              + (job.shared() ? "." : "; the figures include their work."));
    }
    if (job.droppedReadings() > 0) {
      notes.add("Impossible readings left out: " + job.droppedReadings() + ".");
    }
    if (job.faults().size() == FaultReport.MAX_PER_JOB) {
      notes.add(
          "Only its first "
              + FaultReport.MAX_PER_JOB
              + " faults are listed; the cluster's staff can see the rest.");
    }
    if (job.simulated()) {
      notes.add(SIMULATED);
    }
    return notes;
  }

  /** What follows the figure, each part behind a comma. */
  public static String ofEnergy(JobReport job) {
    return (job.energyJoules() != null && job.energyMeasuredPct() < 99
            ? ", over " + Units.percent(job.energyMeasuredPct()) + " of the time held"
            : "")
        + (!job.energyEstimated()
            ? ""
            : job.gpus().stream().anyMatch(gpu -> gpu.share() < 1)
                ? ", estimated as a share of the card's"
                : ", estimated from power readings or a counter that two dies share");
  }

  private static List<String> ofGaps(JobReport job) {
    Map<String, List<String>> nodes = new LinkedHashMap<>();
    job.unmeasured()
        .forEach(gap -> nodes.computeIfAbsent(gap.cause(), _ -> new ArrayList<>()).add(gap.node()));
    return nodes.entrySet().stream()
        .map(
            cause ->
                "Unmeasured on "
                    + Units.text(Units.some(cause.getValue()))
                    + ": "
                    + Units.text(cause.getKey())
                    + ".")
        .toList();
  }

  private static String ofImport(JobReport job, int unseen) {
    if (job.gpuSeconds() == null) {
      return "This job was imported from history. It held a part of a GPU, and how large a part is unknown, so its time is in no total.";
    }
    if (!job.gpus().isEmpty()) {
      return "This job was imported from history. Its figures come from another tool's readings, which miss what happens between them."
          + (unseen == 0 ? "" : " Nothing is known of " + unseen + " of its GPUs.");
    }
    return job.utilizationPct() == null
        ? "This job was imported from history, and neither its record nor any samples tell how busy its GPUs were: that time is unmeasured, not idle."
        : "This job was imported from history. Its figures are the scheduler's record of all its GPUs together.";
  }

  private static List<String> ofSharing(JobReport job) {
    List<String> notes =
        new ArrayList<>(
            List.of(
                "Other jobs may share its GPUs. These figures are its part of the whole cards."));
    double undividedSeconds =
        job.gpus().stream().mapToDouble(GpuReport::undividedSeconds).max().orElse(0);
    if (undividedSeconds >= 1) {
      notes.add(
          "For "
              + Units.span(undividedSeconds)
              + " not all work could be told by job, so they may include others'.");
    }
    if (job.faults().stream().anyMatch(fault -> fault.code() != null && !fault.hardware())) {
      notes.add("An Xid may be another job's doing.");
    }
    return notes;
  }
}
