package org.gpuacct.agent.ledger;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;

/**
 * What is held here now. Every change is published as allocations, which the server merges, so
 * doing one again after a crash is harmless.
 */
final class Holdings {
  private final KnownGpus knownGpus;
  private final LongSupplier nowMs;
  private final Consumer<List<Allocation>> publish;
  private final Consumer<GpuFault> report;
  private final List<Holding> open = new ArrayList<>();
  private final LaneNumbers lanes = new LaneNumbers();

  Holdings(
      KnownGpus knownGpus,
      LongSupplier nowMs,
      Consumer<List<Allocation>> publish,
      Consumer<GpuFault> report) {
    this.nowMs = nowMs;
    this.report = report;
    this.knownGpus = knownGpus;
    this.publish = publish;
  }

  /** A copy, so that they can be opened and closed while it is walked. */
  List<Holding> all() {
    return List.copyOf(open);
  }

  /** It takes the place of what was known of the same attempt on its node. */
  void open(Holding holding) {
    Optional<Holding> before =
        open.stream()
            .filter(held -> held.isOf(holding.node(), holding.attempt().key()))
            .findFirst();
    open.removeIf(held -> held.isOf(holding.node(), holding.attempt().key()));
    Holding named = withGpus(holding);
    Holding identified =
        withWholeNode(before.map(old -> named.after(old, nowMs.getAsLong())).orElse(named));
    open.add(identified);
    if (before.flatMap(this::whyUnknown).isEmpty()) {
      reportIfUnknown(identified);
    }
    publish.accept(identified.allocations(null, false));
  }

  void close(Holding holding, long endMs, boolean observed) {
    boolean wasOpen = open.remove(holding);
    Holding identified = withGpus(holding);
    if (!wasOpen) {
      reportIfUnknown(identified);
    }
    lanes.free(identified, endMs);
    publish.accept(identified.allocations(endMs, observed));
  }

  /** Names the GPUs that the driver has told of by now. It changes nothing here. */
  Holding withGpus(Holding holding) {
    return holding.hasUnknownGpu()
        ? holding.withGpus(knownGpus, gpu -> lanes.choose(gpu, holding.startMs(), open))
        : holding;
  }

  private void reportIfUnknown(Holding holding) {
    whyUnknown(holding)
        .ifPresent(
            why ->
                report.accept(
                    new GpuFault(
                        null,
                        holding.startMs(),
                        GpuFault.Kind.UNMAPPED,
                        null,
                        false,
                        "a job cannot be tied to its GPU: " + why)));
  }

  /** Empty if its GPUs are known, or are still to be found by its processes. */
  private Optional<String> whyUnknown(Holding holding) {
    return holding.slots().stream()
        .filter(slot -> slot.gpu() == null && !slot.isSought())
        .map(Holding.Slot::device)
        .findFirst()
        .map(
            device -> {
              if (knownGpus.all().isEmpty()) {
                return "no driver shows the agent any GPU; `gpuacct doctor` on that node says why";
              }
              return device.names().isEmpty()
                  ? requireNonNullElse(device.whyUnknown(), "the scheduler did not name it")
                  : "no driver shows the GPU " + device.names().getFirst();
            });
  }

  /** A job that has the node to itself, and as many GPUs as there are, needs no search. */
  private Holding withWholeNode(Holding holding) {
    Holding whole = holding;
    if (open.stream().allMatch(Holding::isAway)
        && holding.soughtCount() == knownGpus.all().size()) {
      for (Gpu gpu : knownGpus.all()) {
        whole = whole.withFound(gpu, holding.startMs(), holding.startMs());
      }
    }
    return whole;
  }
}
