package org.gpuacct.gpus.probe;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.GpuFault;
import org.jspecify.annotations.Nullable;

/** The real GPUs of this host, read through a probe that is started again whenever it fails. */
public final class ProbedGpus implements GpuSource {
  public static final long RETRY_MS = 30_000;

  /** A driver may take long to start. An agent goes on without it, and a command cannot. */
  private static final long AGENTS_PATIENCE_MS = 1_000;

  private static final long COMMANDS_PATIENCE_MS = 15_000;

  /** For so long after a crash, cards are read one by one. */
  private static final long WARY_MS = 60 * 60_000;

  /** Restarts in one look. Each but the first leaves out one more card. */
  private static final int MAX_RESTARTS = 64;

  /** A probe that outlived its kill, and the cards whose calls keep it in the kernel. */
  private record Unkillable(ProbeProcess probe, List<String> stuck) {}

  private final Clocks clocks;
  private final Map<String, String> environment;
  private final long patienceMs;
  private final Quarantine quarantine;
  private final FaultDetector faults = new FaultDetector();
  private final List<Unkillable> unkillable = new ArrayList<>();
  private @Nullable ProbeProcess probe;
  private List<ProbeResult> latest = List.of();
  private @Nullable Failure failure;
  private long failedMs;
  private long waryUntilMs = Long.MIN_VALUE;

  private ProbedGpus(Clocks clocks, Map<String, String> environment, long patienceMs) {
    this.clocks = clocks;
    this.environment = environment;
    this.patienceMs = patienceMs;
    this.quarantine = new Quarantine(clocks, environment);
  }

  /** Takes variables to add to the probe's environment. */
  public static ProbedGpus forAgent(Clocks clocks, Map<String, String> environment) {
    return new ProbedGpus(clocks, environment, AGENTS_PATIENCE_MS);
  }

  public static ProbedGpus forCommand(Clocks clocks, Map<String, String> environment) {
    return new ProbedGpus(clocks, environment, COMMANDS_PATIENCE_MS);
  }

  /** One look, with processes, at the GPUs that this process can read, and which it cannot. */
  public record Snapshot(List<Reading> readings, SilentCards silent) {}

  public static Snapshot glance() {
    try (ProbedGpus gpus = forCommand(Clocks.SYSTEM, Map.of())) {
      return new Snapshot(readings(gpus.look(ReadDepth.FULL)), gpus.silentCards());
    }
  }

  /** At the last look. One that is closed to this process is hidden from its runtime too. */
  public SilentCards silentCards() {
    Map<String, Integer> read = new HashMap<>();
    Map<String, Integer> first = new HashMap<>();
    for (ProbeResult outcome :
        latest.stream()
            .sorted(
                Comparator.comparingInt((ProbeResult one) -> one.name().length())
                    .thenComparing(ProbeResult::name))
            .toList()) {
      String vendor = outcome.name().split(" ", -1)[0];
      int before = read.merge(vendor, outcome.readings().size(), Integer::sum);
      if (!outcome.isOfDriver() && (outcome.isFault() || outcome.isInCall())) {
        first.putIfAbsent(vendor, before);
      }
    }
    return new SilentCards(first);
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    List<ProbeResult> outcomes = look(depth);
    for (ProbeResult outcome : outcomes) {
      faults.note(outcome, clocks.monotonicMs());
    }
    return readings(outcomes);
  }

  /** Tells of every driver and card, also of those that give nothing. */
  public List<ProbeResult> look(ReadDepth depth) {
    if (failure != null && clocks.monotonicMs() - failedMs < RETRY_MS) {
      throw failure;
    }
    try {
      if (quarantine.attend()) {
        retire();
      }
      latest = new ArrayList<>(ask(depth));
      if (latest.stream().anyMatch(outcome -> outcome.status() == ProbeResult.Status.OUTDATED)) {
        retire();
        latest = new ArrayList<>(ask(depth));
      }
      latest.forEach(quarantine::note);
      latest.addAll(quarantine.crashed());
      checkAnyDriverRuns();
      failure = null;
      return latest;
    } catch (Failure e) {
      failure = e;
      failedMs = clocks.monotonicMs();
      retire();
      boolean _ = quarantine.release();
      throw e;
    }
  }

  /** The same, on a host where no driver runs too. */
  public List<ProbeResult> examine(ReadDepth depth) {
    try {
      return look(depth);
    } catch (Failure e) {
      return latest.isEmpty() || !readings(latest).isEmpty()
          ? List.of(new ProbeResult("probe", ProbeResult.Status.FAILED, Failure.reason(e)))
          : latest;
    }
  }

  @Override
  public List<GpuFault> takeFaults() {
    return faults.take();
  }

  @Override
  public List<GpuFault> lastingFaults() {
    return faults.lasting();
  }

  @Override
  public boolean release() {
    retire();
    failure = null;
    unkillable.removeIf(one -> !one.probe().isAlive());
    return quarantine.release() && unkillable.isEmpty();
  }

  /**
   * The driver's ring and counters bridge a restart, so a crash costs the healthy cards nothing.
   */
  private List<ProbeResult> ask(ReadDepth depth) {
    for (int restarts = 0; ; restarts++) {
      unkillable.removeIf(one -> !one.probe().isAlive());
      if (probe == null && unkillable.size() > 1) {
        throw new Failure(
            "two processes that read the GPUs are stuck in the driver; reset the GPU or reboot");
      }
      probe = probe == null ? ProbeProcess.start(environment) : probe;
      List<String> skipped = new ArrayList<>();
      quarantine.crashed().forEach(outcome -> skipped.add(outcome.name()));
      unkillable.forEach(one -> skipped.addAll(one.stuck()));
      try {
        return probe.ask(
            new ProbeRequest(depth, patienceMs, clocks.monotonicMs() < waryUntilMs, skipped, null));
      } catch (ProbeProcess.Ended e) {
        retire();
        waryUntilMs = clocks.monotonicMs() + WARY_MS;
        if (e.culprit != null) {
          quarantine.note(
              new ProbeResult(
                  e.culprit, ProbeResult.Status.CRASHED, "the driver's library crashes on it"));
        }
        if (restarts >= (e.culprit == null ? 1 : MAX_RESTARTS)) {
          throw e;
        }
      }
    }
  }

  private void retire() {
    if (probe != null) {
      probe.stop();
      if (probe.isAlive()) {
        unkillable.add(
            new Unkillable(
                probe,
                latest.stream().filter(ProbeResult::isInCall).map(ProbeResult::name).toList()));
      }
    }
    probe = null;
  }

  /** With none, the probe would only take memory. */
  private void checkAnyDriverRuns() {
    for (ProbeResult outcome : latest) {
      if (!outcome.isOfDriver() || outcome.isInCall()) {
        return;
      }
    }
    if (latest.stream().anyMatch(outcome -> outcome.status() == ProbeResult.Status.READ)
        || !unkillable.isEmpty()) {
      return;
    }
    throw new Failure(
        latest.stream()
            .filter(ProbeResult::isFault)
            .map(
                outcome ->
                    outcome.status() == ProbeResult.Status.CRASHED
                        ? "the "
                            + outcome.name()
                            + " driver's library crashes as it starts; check the driver"
                        : outcome.reason())
            .findFirst()
            .orElseGet(
                () ->
                    latest.stream()
                        .map(ProbeResult::reason)
                        .collect(
                            Collectors.joining(
                                ", ",
                                "no GPU was found: ",
                                "; install the driver, or add its folder to LD_LIBRARY_PATH"))));
  }

  private static List<Reading> readings(List<ProbeResult> outcomes) {
    List<Reading> readings = new ArrayList<>();
    for (ProbeResult outcome : outcomes) {
      readings.addAll(outcome.readings());
    }
    return readings;
  }
}
