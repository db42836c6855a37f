package org.gpuacct.reports;

import java.time.Instant;
import java.util.stream.Stream;
import org.gpuacct.model.Action;
import org.jspecify.annotations.Nullable;

/**
 * A line of the policy's audit log.
 *
 * @param enforced false for what a rule would have done
 * @param by the user who caused it, if one did
 */
public record PolicyEvent(
    Instant time,
    @Nullable String cluster,
    @Nullable String job,
    @Nullable Integer attempt,
    @Nullable String user,
    @Nullable String rule,
    String event,
    @Nullable String action,
    boolean enforced,
    @Nullable String by,
    String text) {
  /** In a few words. */
  public String what() {
    String what =
        switch (event) {
          case "acted" ->
              Stream.of(Action.values())
                  .filter(one -> one.word().equals(action))
                  .map(Action::participle)
                  .findFirst()
                  .orElse("acted on");
          case "tripped" -> by == null ? "cap tripped" : "paused";
          case "warned" -> enforced ? "warned" : "sent a warning";
          case "stalled" -> "notified of a stall";
          case "failed" -> "could not " + action;
          default -> event.replace('_', ' ');
        };
    return (enforced ? "" : "would have been ")
        + what
        + (by == null ? "" : " by " + by)
        + (rule == null ? "" : " (rule " + rule + ")");
  }
}
