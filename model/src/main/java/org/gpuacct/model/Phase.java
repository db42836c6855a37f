package org.gpuacct.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A step of a job, or a mark that its owner set. It labels time, and no total depends on it.
 *
 * @param id the scheduler's number for a step; empty for a mark
 * @param name the owner's text. A mark with none only ends the one before
 * @param endMs null for a step that runs, and for a mark, which lasts until the next
 * @param nodes those of a step; empty for all
 */
public record Phase(
    AttemptKey key,
    String id,
    String name,
    long startMs,
    @Nullable Long endMs,
    List<String> nodes) {
  /** For the steps of one attempt, and for its marks. */
  public static final int MAX_PER_ATTEMPT = 1_000;

  public static final int MAX_NAME_LENGTH = 100;

  public Phase {
    name = name.length() > MAX_NAME_LENGTH ? Units.shortened(name, MAX_NAME_LENGTH) : name;
  }

  public static Phase mark(AttemptKey key, String name, long atMs) {
    return new Phase(key, "", name, atMs, null, List.of());
  }

  public boolean isMark() {
    return id.isEmpty();
  }
}
