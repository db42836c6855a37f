package org.gpuacct.schedulers;

import java.util.List;
import java.util.Map;
import org.gpuacct.core.Attempt;

/**
 * A job has been given GPUs on a node, or has given them back.
 *
 * @param slots the scheduler's names for them, which may be incomplete
 * @param uuids by slot, where the hook has both
 */
public record HookEvent(
    Kind kind, String node, Attempt attempt, List<String> slots, Map<String, String> uuids) {
  public HookEvent(Kind kind, String node, Attempt attempt, List<String> slots) {
    this(kind, node, attempt, slots, Map.of());
  }

  /** Which of the two hooks ran. */
  public enum Kind {
    GRANT,
    RELEASE
  }
}
