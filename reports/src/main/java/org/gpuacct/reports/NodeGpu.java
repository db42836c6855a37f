package org.gpuacct.reports;

import java.util.List;
import java.util.Locale;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/**
 * One GPU of the cluster, now. A node that has never told of a GPU has one row with none.
 *
 * @param jobs those that hold it
 * @param users theirs, and those who use it unassigned
 */
public record NodeGpu(
    @Nullable String cluster,
    String node,
    @Nullable Integer index,
    @Nullable Integer slice,
    @Nullable String uuid,
    @Nullable String model,
    String state,
    List<String> jobs,
    List<String> users,
    Live live) {
  public String label() {
    return Units.gpu(index, slice);
  }

  /** What can be said of a GPU. */
  public enum State {
    BUSY,
    /** Held, and below 1 %. */
    IDLE,
    /** Held, and it gives no utilization. */
    UNMEASURED,
    FREE,
    /** Held by nobody, on a node to which its scheduler sends no job. */
    DRAINED,
    UNASSIGNED,
    /** The admin has had its agent let go of it. */
    PAUSED,
    /** Its node's agent is heard, and it gives no readings. */
    SICK,
    /** Its node's agent is not heard. */
    STALE;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
