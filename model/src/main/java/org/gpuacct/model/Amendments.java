package org.gpuacct.model;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The times of an allocation for which its card's samples do not stand. Each list is in order.
 *
 * @param revision a node counts it up at each change, also of the card, and the highest holds
 * @param unused before the job had its present card, and was seen to have no process on any
 * @param away while it was suspended and had given the GPU back. The last may have no end yet
 */
public record Amendments(int revision, List<TimeRange> unused, List<TimeRange> away) {
  public static final Amendments NONE = new Amendments(0, List.of(), List.of());

  public boolean isAway() {
    return !away.isEmpty() && away.getLast().endMs() == Long.MAX_VALUE;
  }

  public Amendments leftAt(long atMs) {
    return isAway() || (!away.isEmpty() && atMs < away.getLast().endMs())
        ? this
        : new Amendments(
            revision + 1,
            unused,
            Stream.concat(away.stream(), Stream.of(new TimeRange(atMs, Long.MAX_VALUE))).toList());
  }

  public Amendments returnedAt(long atMs) {
    if (!isAway() || atMs < away.getLast().startMs()) {
      return this;
    }
    List<TimeRange> closed = new ArrayList<>(away);
    closed.add(new TimeRange(closed.removeLast().startMs(), atMs));
    return new Amendments(revision + 1, unused, closed);
  }

  /** For a change to a card whose samples count from a time, after one more spell without use. */
  public Amendments moved(TimeRange idle, long countsFromMs) {
    List<TimeRange> all = new ArrayList<>(unused);
    boolean goesOn = !all.isEmpty() && all.getLast().endMs() >= idle.startMs();
    all.add(goesOn ? new TimeRange(all.removeLast().startMs(), idle.endMs()) : idle);
    return new Amendments(
        revision + 1,
        all.stream()
            .map(spell -> new TimeRange(spell.startMs(), Math.min(spell.endMs(), countsFromMs)))
            .filter(spell -> spell.lengthMs() > 0)
            .toList(),
        away);
  }

  /** The parts of a period in which the job had the GPU. */
  public List<TimeRange> held(long fromMs, long toMs) {
    List<TimeRange> parts = new ArrayList<>();
    long atMs = fromMs;
    for (TimeRange gone : away) {
      parts.add(new TimeRange(atMs, Math.min(toMs, gone.startMs())));
      atMs = Math.max(atMs, gone.endMs());
    }
    parts.add(new TimeRange(atMs, toMs));
    parts.removeIf(part -> part.endMs() <= part.startMs());
    return parts;
  }

  public long heldMs(long fromMs, long toMs) {
    return away.isEmpty()
        ? Math.max(0, toMs - fromMs)
        : held(fromMs, toMs).stream().mapToLong(TimeRange::lengthMs).sum();
  }

  /** Those of a card's samples that are the job's, inside a period. */
  public List<Sample> kept(List<Sample> samples, long fromMs, long toMs) {
    return away.isEmpty()
        ? Sample.within(samples, fromMs, toMs)
        : held(fromMs, toMs).stream()
            .flatMap(part -> Sample.within(samples, part.startMs(), part.endMs()).stream())
            .toList();
  }

  /** A sample for each unused spell inside a period. It tells nothing but that no work was done. */
  public List<Sample> idleSamples(long fromMs, long toMs) {
    return unused.stream()
        .flatMap(
            spell ->
                held(Math.max(fromMs, spell.startMs()), Math.min(toMs, spell.endMs())).stream())
        .map(
            part ->
                Sample.over(part.startMs(), part.endMs())
                    .set(Metric.UTILIZATION_PERMILLE, 0L)
                    .build())
        .toList();
  }
}
