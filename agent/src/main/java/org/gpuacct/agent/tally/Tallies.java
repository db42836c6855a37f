package org.gpuacct.agent.tally;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Codec;
import org.gpuacct.schedulers.NodeRecords;
import org.jspecify.annotations.Nullable;

/** Adds up the same samples and allocations that the server is sent, for the jobs that are here. */
public final class Tallies {
  /** How long after a sample its holder may become known, and still be credited with it. */
  public static final long REACH_MS = 10 * 60_000;

  private static final Codec<List<Tally>> CODEC =
      new Codec<>(1, (out, one) -> out.list(1, Tally.CODEC, one), in -> in.list(1, Tally.CODEC));

  private static final long KEEP_ENDED_MS = 60_000;

  /** A release may be told after the samples that follow it, and a sum cannot be taken apart. */
  private static final long SETTLE_MS = 15_000;

  /** While samples keep coming, a job counts up to the last, so that its newest span is no gap. */
  private static final long FRESH_MS = 30_000;

  private final Map<String, List<Sample>> recent = new HashMap<>();
  private final Map<String, List<Sample>> previews = new HashMap<>();
  private final List<Tally> tallies = new ArrayList<>();
  private List<Tally> restored = List.of();

  /**
   * Takes a look's results.
   *
   * @param preview what is known of the samples that are not complete yet
   */
  public synchronized void addLook(List<Batch.Series> series, List<Batch.Series> preview) {
    addSamples(series);
    previews.clear();
    preview.forEach(one -> previews.put(key(one.gpu(), one.lane()), one.samples()));
  }

  public synchronized void addSamples(List<Batch.Series> series) {
    for (Batch.Series one : series) {
      List<Sample> samples =
          recent.computeIfAbsent(key(one.gpu(), one.lane()), _ -> new ArrayList<>());
      samples.addAll(one.samples());
      long oldestMs = samples.getLast().endMs() - REACH_MS - KEEP_ENDED_MS;
      while (samples.getFirst().endMs() < oldestMs) {
        samples.removeFirst();
      }
    }
    if (!series.isEmpty()) {
      tallies.replaceAll(tally -> tally.plus(unadded(tally, SETTLE_MS)));
    }
  }

  public synchronized void addAllocations(List<Allocation> allocations) {
    for (Allocation told : allocations) {
      Tally tally =
          Stream.concat(tallies.stream(), restored.stream())
              .filter(known -> known.isOf(told))
              .findFirst()
              .map(known -> known.with(told))
              .orElseGet(() -> Tally.of(told));
      tallies.removeIf(
          known ->
              known.isOf(told)
                  || (told.endMs() == null
                      && known.isOfSameAttempt(told)
                      && known.allocation().endMs() != null));
      restored = restored.stream().filter(known -> !known.isOf(told)).toList();
      tallies.add(tally);
    }
  }

  /** Whether a job that began after a time still runs. */
  public synchronized boolean hasOneSince(long timeMs) {
    return tallies.stream()
        .map(Tally::allocation)
        .anyMatch(held -> held.endMs() == null && held.startMs() > timeMs);
  }

  public synchronized List<NodeRecords.Entry> entries(long nowMs) {
    tallies.removeIf(
        tally -> requireNonNullElse(tally.allocation().endMs(), nowMs) < nowMs - KEEP_ENDED_MS);
    List<NodeRecords.Entry> entries = new ArrayList<>();
    for (List<Tally> rest = new ArrayList<>(tallies); !rest.isEmpty(); ) {
      Allocation first = rest.getFirst().allocation();
      entries.add(
          entry(
              rest.stream()
                  .filter(tally -> tally.isOfSameAttempt(first))
                  .map(this::previewed)
                  .toList(),
              nowMs));
      rest.removeIf(tally -> tally.isOfSameAttempt(first));
    }
    return entries;
  }

  public synchronized byte[] save() {
    return CODEC.encode(tallies.stream().map(tally -> tally.plus(unadded(tally, 0))).toList());
  }

  /** A saved tally goes on once the ledger tells of its allocation, and is dropped otherwise. */
  public synchronized void restore(byte[] saved) {
    restored = CODEC.decode("tallies", saved);
  }

  /** The samples that a tally lacks, but for those of the last so many milliseconds. */
  private List<Sample> unadded(Tally tally, long sparedMs) {
    List<Sample> samples = recent.getOrDefault(key(tally), List.of());
    int from = samples.size();
    while (from > 0 && samples.get(from - 1).endMs() > tally.untilMs()) {
      from--;
    }
    int to = samples.size();
    while (to > from && samples.get(to - 1).endMs() > samples.getLast().endMs() - sparedMs) {
      to--;
    }
    return samples.subList(from, to);
  }

  /** A preview that began before the job would lend it the work of the job before. */
  private Tally previewed(Tally tally) {
    return tally
        .plus(unadded(tally, 0))
        .plus(
            previews.getOrDefault(key(tally), List.of()).stream()
                .filter(sample -> sample.startMs() >= tally.allocation().startMs())
                .toList());
  }

  private static NodeRecords.Entry entry(List<Tally> gpus, long nowMs) {
    Allocation first = gpus.getFirst().allocation();
    long lastMs = gpus.stream().mapToLong(Tally::untilMs).max().orElseThrow();
    long untilMs = requireNonNullElse(first.endMs(), nowMs - lastMs < FRESH_MS ? lastMs : nowMs);
    return new NodeRecords.Entry(
        first.attempt(),
        gpus.stream()
            .map(
                tally ->
                    Summary.of(
                        tally.allocation().share(),
                        tally.allocation().amendments().heldMs(first.startMs(), untilMs),
                        tally.sum().usage()))
            .reduce(Summary.NONE, Summary::plus),
        untilMs,
        gpus.stream().mapToLong(tally -> tally.sum().idleMsAt(untilMs)).min().orElseThrow(),
        first.endMs() != null);
  }

  private static String key(Tally tally) {
    return key(tally.allocation().gpu(), tally.allocation().portion().lane());
  }

  private static String key(@Nullable Gpu gpu, int lane) {
    return gpu == null ? "" : gpu.uuid() + " " + lane;
  }
}
