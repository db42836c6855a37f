package org.gpuacct.schedulers;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job that sleeps for a few seconds on one GPU, with which `doctor` tries the whole way. */
public interface TrialJob {
  String NAME = "gpuacct-doctor";
  String SECONDS = "6";

  /**
   * How to submit it.
   *
   * @param asUser the words that run a command as its owner; none for the caller
   * @param node null for any
   * @param options for the scheduler's own command, such as a queue or an account
   */
  record Request(List<String> asUser, @Nullable String node, List<String> options) {
    /** Takes the command's words before the options, and those after them. */
    public List<String> command(List<String> before, List<String> after) {
      return Stream.of(asUser, before, options, after).flatMap(List::stream).toList();
    }
  }

  /** Returns its id, as users write it. */
  String submit(Request request);

  /** Whether it still waits or runs. */
  boolean isQueued(String id);

  void cancel(String id);

  /** Whether the scheduler's record of it has gpuacct's figures; empty if none can be read. */
  Optional<Boolean> hasFigures(String id, Site site);
}
