package org.gpuacct.reports;

import java.util.Locale;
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
    THROTTLED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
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
