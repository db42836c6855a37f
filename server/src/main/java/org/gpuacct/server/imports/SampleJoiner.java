package org.gpuacct.server.imports;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Portion;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Suspension;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.Tables;

/**
 * Gives an imported job the samples of the GPUs that it is known to have held, or else its record's
 * sum.
 */
record SampleJoiner(Tables tables, long attemptId, PastJob job) {
  /** One job's end and the next one's start are written by different clocks, in whole seconds. */
  private static final long HAND_OVER_MS = 5_000;

  /** Samples tell more than a mean does, so they may cover a little less. */
  private static final double ENOUGH_SHARE = 0.9;

  /** A GPU with samples in the job's time, and their sum. */
  private record Found(String node, GpuTable.Card card, RunningSum sum) {}

  ImportReport run() {
    Map<PastJob.Place, List<Found>> found = new LinkedHashMap<>();
    job.places().forEach(place -> found.put(place, found(place.node())));
    boolean heldAll = heldAllItsNodes(found);
    List<Found> own =
        found.entrySet().stream()
            .flatMap(place -> own(place.getKey(), place.getValue(), heldAll).stream())
            .toList();
    long measuredMs = own.stream().mapToLong(gpu -> gpu.sum().usage().measuredMs()).sum();
    tables.allocations().removeOf(attemptId);
    if (own.isEmpty()
        || own.size() > attempt().gpuCount()
        || measuredMs < ENOUGH_SHARE * attempt().gpuCount() * job.recorded().measuredMs()) {
      useRecord();
      boolean hadSamples = found.values().stream().anyMatch(gpus -> !gpus.isEmpty());
      return ImportReport.ofJoins(0, own.isEmpty() && hadSamples ? 1 : 0);
    }
    String model = job.gpus().size() == 1 ? job.gpus().getFirst().model() : null;
    for (Found gpu : own) {
      tables
          .allocations()
          .addPast(
              attemptId,
              allocation(gpu.node(), gpu.card().uuid(), Portion.WHOLE),
              gpu.card(),
              model,
              amendments(),
              gpu.sum());
    }
    if (model != null && own.size() < attempt().gpuCount()) {
      addRecorded(
          0,
          new PastJob.Gpus(model, attempt().gpuCount() - own.size(), 1),
          Sample.over(startMs(), endMs()).build());
    }
    return ImportReport.ofJoins(1, 0);
  }

  void useRecord() {
    if (job.recorded().isBlank() && job.gpus().isEmpty()) {
      return;
    }
    List<PastJob.Gpus> kinds =
        job.gpus().isEmpty()
            ? List.of(new PastJob.Gpus(null, attempt().gpuCount(), 1))
            : job.gpus();
    double cards = kinds.stream().mapToDouble(PastJob.Gpus::cards).sum();
    Long energy = job.recorded().get(Metric.ENERGY_MILLIJOULES);
    for (int i = 0; i < kinds.size(); i++) {
      double part = cards == 0 ? 1.0 / kinds.size() : kinds.get(i).cards() / cards;
      addRecorded(
          i,
          kinds.get(i),
          job.recorded().toBuilder()
              .set(Metric.ENERGY_MILLIJOULES, energy == null ? null : Math.round(energy * part))
              .build());
    }
  }

  private void addRecorded(int position, PastJob.Gpus gpus, Sample recorded) {
    double kept =
        amendments().away().isEmpty() ? job.facts().meanGpuCount() / attempt().gpuCount() : 1;
    tables
        .allocations()
        .addPast(
            attemptId,
            allocation(
                "",
                AllocationRow.RECORDED + position,
                new Portion(kept * gpus.cards(), 0, gpus.count())),
            null,
            gpus.model(),
            amendments(),
            new RunningSum(Usage.of(recorded), endMs(), 0));
  }

  private List<Found> own(PastJob.Place place, List<Found> here, boolean heldAll) {
    List<Found> named =
        place.uuids().stream()
            .map(
                start ->
                    here.stream()
                        .filter(
                            gpu ->
                                gpu.card().uuid().regionMatches(true, 0, start, 0, start.length()))
                        .toList())
            .filter(fitting -> fitting.size() == 1)
            .map(List::getFirst)
            .distinct()
            .toList();
    if (!named.isEmpty() || here.isEmpty()) {
      return named;
    }
    boolean isWhole =
        place.gpuCount() == 0 ? heldAll : place.gpuCount() == size(place.node(), here);
    // Two cards in one place were swapped while the job ran, or come from two hosts' logs.
    boolean isPlain =
        here.stream().map(gpu -> gpu.card().gpuIndex()).distinct().count() == here.size();
    return isWhole
            && isPlain
            && !tables
                .imports()
                .hasOther(
                    attemptId,
                    cluster(),
                    place.node(),
                    startMs() + HAND_OVER_MS,
                    endMs() - HAND_OVER_MS)
        ? here
        : List.of();
  }

  /**
   * For a record that has only the sum of its GPUs. A node of which nothing is known is taken to be
   * as large as the others, if those are alike.
   */
  private boolean heldAllItsNodes(Map<PastJob.Place, List<Found>> found) {
    Map<Boolean, IntSummaryStatistics> sizes =
        found.entrySet().stream()
            .collect(
                Collectors.partitioningBy(
                    place -> isKnown(place.getKey().node()),
                    Collectors.summarizingInt(
                        place -> size(place.getKey().node(), place.getValue()))));
    IntSummaryStatistics known = requireNonNull(sizes.get(true));
    IntSummaryStatistics others = requireNonNull(sizes.get(false));
    return (others.getCount() == 0
            || (known.getMin() == known.getMax() && others.getMax() <= known.getMax()))
        && known.getSum() + others.getCount() * known.getMax() == attempt().gpuCount();
  }

  private boolean isKnown(String node) {
    return !cards(node).isEmpty() || tables.imports().cardsSeenByAgent(cluster(), node) > 0;
  }

  /** A log may leave GPUs out, so every sign of more counts. */
  private int size(String node, List<Found> here) {
    return IntStream.of(
            here.size(),
            cards(node).stream().mapToInt(card -> card.gpuIndex() + 1).max().orElse(0),
            tables.imports().mostHeld(cluster(), node),
            tables.imports().cardsSeenByAgent(cluster(), node))
        .max()
        .orElseThrow();
  }

  private List<Found> found(String node) {
    List<Found> found = new ArrayList<>();
    for (GpuTable.Card card : cards(node)) {
      List<Usage> parts = new ArrayList<>();
      amendments()
          .held(startMs(), endMs())
          .forEach(
              part ->
                  tables
                      .chunks()
                      .read(
                          card.id(),
                          part.startMs(),
                          part.endMs(),
                          samples -> parts.add(Usage.of(samples))));
      Usage usage = parts.stream().reduce(Usage.NONE, Usage::plus);
      if (usage.measuredMs() > 0
          || Figure.in(Display.Place.GPU).stream()
              .anyMatch(figure -> !figure.isAlwaysKnown() && figure.of(usage) != null)) {
        found.add(new Found(node, card, new RunningSum(usage, endMs(), 0)));
      }
    }
    return found;
  }

  private List<GpuTable.Card> cards(String node) {
    return tables
        .nodes()
        .find(ImportTable.realm(cluster()), node)
        .map(known -> tables.gpus().of(known.id()))
        .orElse(List.of());
  }

  private Allocation allocation(String node, String slot, Portion portion) {
    return new Allocation(
        attempt(), node, slot, null, startMs(), startMs(), endMs(), false, portion);
  }

  private Amendments amendments() {
    Suspension suspension = job.facts().suspension();
    return suspension == null ? Amendments.NONE : new Amendments(0, List.of(), suspension.away());
  }

  private Attempt attempt() {
    return job.facts().attempt();
  }

  private String cluster() {
    return attempt().key().cluster();
  }

  private long startMs() {
    return job.facts().startMs();
  }

  private long endMs() {
    return requireNonNull(job.facts().endMs());
  }
}
