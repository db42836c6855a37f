package org.gpuacct.model;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Where an attempt stands, in words that fit every scheduler. */
public enum JobState {
  RUNNING,
  SUSPENDED,
  COMPLETED,
  FAILED,
  CANCELLED,
  TIMEOUT,
  OUT_OF_MEMORY,
  NODE_FAIL,
  PREEMPTED,
  REQUEUED,
  /** Stopped, and kept from running again until someone releases it. */
  HELD,
  /** Over, and nobody said how. */
  ENDED;

  public boolean isOver() {
    return this != RUNNING && this != SUSPENDED;
  }

  /** Whether a job that ends so may run again under the same id. */
  public boolean mayRerun() {
    return this == REQUEUED || this == HELD || this == NODE_FAIL || this == PREEMPTED;
  }

  /** The name in reports, formats and the store. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Optional<JobState> of(String word) {
    return Stream.of(values()).filter(state -> state.name().equalsIgnoreCase(word)).findFirst();
  }
}
