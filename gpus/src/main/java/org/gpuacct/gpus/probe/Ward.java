package org.gpuacct.gpus.probe;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.Depth;
import org.jspecify.annotations.Nullable;

/**
 * The cards and drivers that have failed or crashed the probe. Now and then one is tried in a probe
 * of its own, since a library keeps a lost GPU lost, and a crash there costs the others nothing.
 */
final class Ward {
  private static final long LONGEST_REST_MS = 5 * 60_000;
  private static final long PATIENCE_MS = 20_000;

  private record Patient(Outcome outcome, long restMs, long dueMs) {}

  private record Trial(String name, ProbeProcess probe, Future<Boolean> hasPassed) {}

  private final Clocks clocks;
  private final Map<String, String> environment;
  private final Map<String, Patient> patients = new LinkedHashMap<>();
  private @Nullable Trial trial;

  Ward(Clocks clocks, Map<String, String> environment) {
    this.clocks = clocks;
    this.environment = environment;
  }

  /** One that hangs is left alone, since a second call would hang too. */
  void note(Outcome outcome) {
    switch (outcome.status()) {
      case FAILED, CRASHED -> {
        Patient known = patients.get(outcome.name());
        patients.put(
            outcome.name(),
            known == null
                ? new Patient(
                    outcome, ProbedGpus.RETRY_MS, clocks.monotonicMs() + ProbedGpus.RETRY_MS)
                : new Patient(outcome, known.restMs(), known.dueMs()));
      }
      case BUSY -> {}
      default -> patients.remove(outcome.name());
    }
  }

  /** Those that the probe must keep away from. */
  List<Outcome> crashed() {
    return patients.isEmpty()
        ? List.of()
        : patients.values().stream()
            .map(Patient::outcome)
            .filter(outcome -> outcome.status() == Outcome.Status.CRASHED)
            .toList();
  }

  /** Returns true if one has recovered that only a new probe can read. */
  boolean attend() {
    long nowMs = clocks.monotonicMs();
    if (trial == null) {
      for (Patient patient : patients.values()) {
        if (patient.dueMs() <= nowMs) {
          long restMs = Math.min(LONGEST_REST_MS, 2 * patient.restMs());
          patients.put(
              patient.outcome().name(), new Patient(patient.outcome(), restMs, nowMs + restMs));
          trial = start(patient.outcome().name());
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
    Patient cured = hasPassed ? patients.remove(trial.name()) : null;
    trial = null;
    return cured != null && cured.outcome().status() == Outcome.Status.FAILED;
  }

  /**
   * Forgets all, since the admin is about to mend them. Returns whether no trial holds a driver.
   */
  boolean release() {
    patients.clear();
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
                    .ask(new Request(Depth.PER_PROCESS, PATIENCE_MS, false, List.of(), name))
                    .stream()
                    .anyMatch(
                        outcome ->
                            outcome.name().equals(name) && outcome.status() == Outcome.Status.READ);
              } finally {
                probe.stop();
              }
            });
    Thread.ofPlatform().name("trial").daemon().start(hasPassed);
    return new Trial(name, probe, hasPassed);
  }
}
