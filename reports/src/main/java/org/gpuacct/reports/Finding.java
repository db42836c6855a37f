package org.gpuacct.reports;

import java.util.Locale;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/**
 * Something about a job that its owner would want to change.
 *
 * @param evidence what was measured, in a sentence or two
 * @param gpuHours at stake; null where it cannot be told
 */
public record Finding(
    String kind,
    String title,
    String evidence,
    @Nullable Double gpuHours,
    String advice,
    @Nullable String link) {

  /** Each is the key of a site's help link. */
  public enum Kind {
    POORLY_MEASURED,
    NEVER_USED,
    UNREQUESTED_GPUS,
    UNUSED_GPUS,
    STALLED,
    IDLE_START,
    IDLE_TAIL,
    STARVED,
    LOW_USE,
    SMALL_KERNELS,
    LAGGING_GPU,
    SMALLER_GPU,
    NEAR_MEMORY_LIMIT,
    THROTTLED,
    COMMUNICATION_BOUND,
    HOST_COPY_BOUND,
    MEMORY_BOUND,
    NO_TENSOR_CORES;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Whether a mail is due for it. The others may be the nature of the program, or nothing that its
   * owner can mend.
   */
  public boolean asksForChange() {
    return Stream.of(Kind.POORLY_MEASURED, Kind.MEMORY_BOUND, Kind.NO_TENSOR_CORES)
        .noneMatch(one -> one.word().equals(kind));
  }

  public Finding withStakeUpTo(double mostGpuHours) {
    return gpuHours == null || gpuHours <= mostGpuHours
        ? this
        : new Finding(kind, title, evidence, mostGpuHours, advice, link);
  }

  /** As people read it, in lines of at most so many characters. */
  public String text(int width) {
    String stake = gpuHours == null ? "" : " (" + Units.gpuTime(gpuHours * 3600) + " at stake)";
    return Units.wrapped("* ", title + stake, width)
        + Units.wrapped("  ", evidence, width)
        + Units.wrapped("  ", advice, width)
        + (link == null ? "" : "  See " + Units.text(link) + "\n");
  }
}
