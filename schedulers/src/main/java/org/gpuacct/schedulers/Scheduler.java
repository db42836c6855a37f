package org.gpuacct.schedulers;

import java.util.List;
import java.util.Map;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobFacts;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler, as an agent and a steward use it. Calls may block for seconds, and throw a {@link
 * Failure} when the controller cannot be asked. Times are on the wall clock.
 */
public interface Scheduler {
  /** The scheduler's names for this host. Test clusters run several nodes on one. */
  List<String> nodeNames();

  String cluster();

  /** Makes sense of what a hook left, without asking anyone. */
  HookEvent readEvent(Map<String, String> fields);

  /** The jobs that hold anything on a node now. */
  List<JobFacts> runningOn(String node);

  /** The runs of one job that are still on record. */
  List<JobFacts> lookUp(AttemptKey key);

  /**
   * The GPUs that an attempt holds on a node.
   *
   * @param hintedSlots what its hook said, if one ran
   */
  List<Device> devices(String node, AttemptKey key, List<String> hintedSlots);

  /** The GPU jobs that run now or have ended since a time, and the wanted ones in any case. */
  Findings survey(long sinceMs, List<AttemptKey> wanted);

  /**
   * A GPU as the scheduler knows it.
   *
   * @param file its device file; null where that is unknown or it is not a whole card
   */
  record Device(String slot, @Nullable String file) {}

  /**
   * The result of a survey.
   *
   * @param missing why jobs that are over may be missing; null if none are
   */
  record Findings(List<JobFacts> facts, @Nullable String missing) {}
}
