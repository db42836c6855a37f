package org.gpuacct.gpus.probe;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.host.Clocks;
import org.jspecify.annotations.Nullable;

/**
 * The cards and drivers that have failed or crashed the probe. Now and then one is tried in a probe
 * of its own, since a library keeps a lost GPU lost, and a crash there costs the others nothing.
 */
final class Quarantine {
  private static final long LONGEST_REST_MS = 5 * 60_000;
  private static final long PATIENCE_MS = 20_000;

  private record Entry(ProbeResult outcome, long restMs, long dueMs) {}

  private record Trial(String name, ProbeProcess probe, Future<Boolean> hasPassed) {}

  private final Clocks clocks;
  private final Map<String, String> environment;
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private @Nullable Trial trial;

  Quarantine(Clocks clocks, Map<String, String> environment) {
    this.clocks = clocks;
    this.environment = environment;
  }

  /** One that hangs is left alone, since a second call would hang too. */
  void note(ProbeResult outcome) {
    switch (outcome.status()) {
      case FAILED, CRASHED -> {
        Entry known = entries.get(outcome.name());
        entries.put(
            outcome.name(),
            known == null
                ? new Entry(
                    outcome, ProbedGpus.RETRY_MS, clocks.monotonicMs() + ProbedGpus.RETRY_MS)
                : new Entry(outcome, known.restMs(), known.dueMs()));
      }
      case BUSY -> {}
      default -> entries.remove(outcome.name());
    }
  }

  /** Those that the probe must keep away from. */
  List<ProbeResult> crashed() {
    return entries.isEmpty()
        ? List.of()
        : entries.values().stream()
            .map(Entry::outcome)
            .filter(outcome -> outcome.status() == ProbeResult.Status.CRASHED)
            .toList();
  }

  /** Returns true if one has recovered that only a new probe can read. */
  boolean attend() {
    long nowMs = clocks.monotonicMs();
    if (trial == null) {
      for (Entry entry : entries.values()) {
        if (entry.dueMs() <= nowMs) {
          long restMs = Math.min(LONGEST_REST_MS, 2 * entry.restMs());
          entries.put(entry.outcome().name(), new Entry(entry.outcome(), restMs, nowMs + restMs));
          trial = start(entry.outcome().name());
          break;
        }
      }
      return false;
    }
    // A trial that cannot be killed gets no successor.
    if (!trial.hasPassed().isDone() || trial.probe().isAlive()) {
      return false;
    }
    boolean hasPassed =
        trial.hasPassed().state() == Future.State.SUCCESS && trial.hasPassed().resultNow();
    Entry cured = hasPassed ? entries.remove(trial.name()) : null;
    trial = null;
    return cured != null && cured.outcome().status() == ProbeResult.Status.FAILED;
  }

  /**
   * Forgets all, since the admin is about to mend them. Returns whether no trial holds a driver.
   */
  boolean release() {
    entries.clear();
    if (trial != null && trial.probe().isAlive()) {
      trial.probe().stop();
    }
    return trial == null || !trial.probe().isAlive();
  }

  private Trial start(String name) {
    ProbeProcess probe = ProbeProcess.start(environment);
    FutureTask<Boolean> hasPassed =
        new FutureTask<>(
            () -> {
              try {
                return probe
                    .ask(
                        new ProbeRequest(
                            ReadDepth.PER_PROCESS, PATIENCE_MS, false, List.of(), name))
                    .stream()
                    .anyMatch(
                        outcome ->
                            outcome.name().equals(name)
                                && outcome.status() == ProbeResult.Status.READ);
              } finally {
                probe.stop();
              }
            });
    Thread.ofPlatform().name("trial").daemon().start(hasPassed);
    return new Trial(name, probe, hasPassed);
  }
}
