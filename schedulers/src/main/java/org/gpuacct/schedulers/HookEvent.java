package org.gpuacct.schedulers;

import java.util.List;
import java.util.Map;
import org.gpuacct.model.Attempt;
import org.jspecify.annotations.Nullable;

/**
 * A job has been given GPUs on a node, or has given them back, for good or while it is suspended.
 *
 * @param slots the scheduler's names for them, which may be incomplete
 * @param uuids by slot, where the hook has both
 * @param startMs when this run began here, on the wall clock, where the hook can tell
 */
public record HookEvent(
    Kind kind,
    String node,
    Attempt attempt,
    List<String> slots,
    Map<String, String> uuids,
    @Nullable Long startMs) {
  public HookEvent(Kind kind, String node, Attempt attempt, List<String> slots) {
    this(kind, node, attempt, slots, Map.of(), null);
  }

  public HookEvent startedAt(@Nullable Long wallMs) {
    return new HookEvent(kind, node, attempt, slots, uuids, wallMs);
  }

  /** Which hook ran. */
  public enum Kind {
    GRANT,
    RELEASE,
    SUSPEND,
    RESUME
  }
}
