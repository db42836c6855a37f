package org.gpuacct.reports;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * What to ask for next time, by some past runs. What cannot be told is null.
 *
 * @param runs how many it goes by
 * @param memoryPeakBytes on any one GPU
 * @param flags ask for all of it, in the words of the runs' scheduler
 * @param unknowns a sentence for each thing that it cannot know
 */
public record FitReport(
    String subject,
    int runs,
    @Nullable Long memoryPeakBytes,
    @Nullable Integer nodes,
    @Nullable Integer gpusPerNode,
    @Nullable Integer coresPerNode,
    @Nullable Long hostMemoryBytes,
    @Nullable Long timeLimitSeconds,
    @Nullable String flags,
    List<Type> types,
    List<String> unknowns,
    boolean simulated) {
  /**
   * A kind of GPU that the cluster has.
   *
   * @param leastSeconds for which the measured work would keep it fully busy
   * @param flags ask for as many of it as the job needs on a node
   */
  public record Type(
      String type,
      long memoryBytes,
      @Nullable Boolean fits,
      @Nullable Double leastSeconds,
      @Nullable String flags) {}

  public static Table<Type> table() {
    return new Table<Type>()
        .text("TYPE", Type::type)
        .figure("MEMORY", type -> Units.bytes(type.memoryBytes))
        .text("FITS", type -> type.fits == null ? null : type.fits ? "yes" : "no")
        .figure(
            "AT LEAST", type -> type.leastSeconds == null ? null : Units.span(type.leastSeconds))
        .text("ASK WITH", Type::flags)
        .ifAny(type -> type.flags != null);
  }

  public String basis() {
    return "By "
        + Units.count(runs, "run")
        + " of "
        + subject
        + (memoryPeakBytes == null
            ? "."
            : ", with at most " + Units.bytes(memoryPeakBytes) + " on a GPU.");
  }

  public String advice() {
    if (gpusPerNode == null || nodes == null) {
      return "These runs do not show what to ask for.";
    }
    return "Ask for "
        + Stream.of(
                Units.count(gpusPerNode, "GPU"),
                coresPerNode == null ? "" : Units.count(coresPerNode, "core"),
                hostMemoryBytes == null ? "" : Units.bytes(hostMemoryBytes) + " of host memory")
            .filter(part -> !part.isEmpty())
            .collect(Collectors.joining(", "))
        + (nodes > 1 ? " on each of " + nodes + " nodes" : "")
        + (timeLimitSeconds == null ? "." : ", for " + Units.span((double) timeLimitSeconds) + ".");
  }
}
