package org.gpuacct.schedulers.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The runs whose start one file of an import has, and whose end may be in another, in any order.
 */
public final class OpenRuns {
  /**
   * The record of a start.
   *
   * @param start as it is written there
   * @param marksMs when it was suspended and resumed, in turn
   */
  public record Run(String start, String line, List<Long> marksMs) {}

  private final Map<String, Run> byJob = new HashMap<>();
  private final Set<String> endedFirst = new HashSet<>();
  private long replaced;

  public void begin(String job, String start, String line) {
    if (!endedFirst.remove(job + " " + start)) {
      Run earlier = byJob.put(job, new Run(start, line, new ArrayList<>()));
      replaced += earlier == null || earlier.start().equals(start) ? 0 : 1;
    }
  }

  public Optional<Run> of(String job) {
    return Optional.ofNullable(byJob.get(job));
  }

  /** Returns its start, if that has been read. */
  public Optional<Run> end(String job, String start) {
    Optional<Run> run = of(job).filter(open -> open.start().equals(start));
    if (run.isPresent()) {
      byJob.remove(job);
    } else {
      endedFirst.add(job + " " + start);
    }
    return run;
  }

  /** Those of which no end has been read. */
  public long count() {
    return byJob.size() + replaced;
  }
}
