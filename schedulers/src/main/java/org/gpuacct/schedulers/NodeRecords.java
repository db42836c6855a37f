package org.gpuacct.schedulers;

import java.io.IOException;
import java.util.List;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Summary;

/** The records that a scheduler takes from each node. They need neither server nor steward. */
public interface NodeRecords {
  /**
   * What an attempt has done on this node so far.
   *
   * @param untilMs the time up to which the figures reach
   * @param idleMs how long all its GPUs here have been measured as idle, up to now
   * @param isFinal whether it has given them back
   */
  record Entry(Attempt attempt, Summary summary, long untilMs, long idleMs, boolean isFinal) {}

  /** Takes the attempts that run here or have just ended, whenever their figures have changed. */
  void write(List<Entry> entries) throws IOException;
}
