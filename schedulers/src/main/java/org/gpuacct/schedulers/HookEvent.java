package org.gpuacct.schedulers;

import java.util.List;
import org.gpuacct.core.Attempt;

/**
 * A job has been given GPUs on a node, or has given them back.
 *
 * @param slots the scheduler's names for them, which may be incomplete
 */
public record HookEvent(Kind kind, String node, Attempt attempt, List<String> slots) {
  /** Which of the two hooks ran. */
  public enum Kind {
    GRANT,
    RELEASE
  }
}
