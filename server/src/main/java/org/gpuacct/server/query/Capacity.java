package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.TimeSet;
import org.gpuacct.server.ingest.CapacityRecorder;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** One cluster's installed and available GPU time inside a period. */
final class Capacity {
  /**
   * A silence of the steward's that is no more of a time than this leaves what was available known.
   */
  private static final double MOST_UNWATCHED_SHARE = 0.01;

  /** Null is unknown. */
  record Seconds(@Nullable Double installed, @Nullable Double available) {
    static final Seconds NONE = new Seconds(0.0, 0.0);
    static final Seconds UNKNOWN = new Seconds(null, null);

    Seconds plus(Seconds other) {
      return new Seconds(sum(installed, other.installed), sum(available, other.available));
    }

    private static @Nullable Double sum(@Nullable Double one, @Nullable Double other) {
      return one == null || other == null ? null : Double.valueOf(one + other);
    }
  }

  /** A spell's GPUs, or a part of them, that a job had. */
  private record Held(TimeRange range, double cards) {}

  private final Tables tables;
  private final String cluster;
  private final long nowMs;
  private final @Nullable TimeRange watched;
  private final List<CapacitySpell> spells = new ArrayList<>();
  private final TimeSet installedKnown;
  private final TimeSet availableKnown;
  private final TimeSet unwatched;
  private final Map<CapacitySpell, List<Held>> heldWhileDown = new HashMap<>();
  private @Nullable Map<String, List<Long>> agents;

  Capacity(Tables tables, String cluster, CentreSettings settings, TimeRange period, long nowMs) {
    this.tables = tables;
    this.cluster = cluster;
    this.nowMs = nowMs;
    watched = tables.capacity().watched(cluster).orElse(null);
    long fromMs = watched == null ? CapacitySpell.OPEN : watched.startMs();
    long toMs =
        watched == null ? CapacitySpell.OPEN : watched.endMs() + CapacityRecorder.SILENCE_MS;

    List<CapacitySpell> stated = settings.installed().getOrDefault(cluster, List.of());
    Stream.concat(
            stated.stream(),
            tables.capacity().during(cluster, period.startMs(), period.endMs()).stream()
                .filter(
                    spell -> stated.isEmpty() || spell.kind() != CapacitySpell.Kind.PAST_INSTALLED))
        .map(
            spell ->
                spell.during(
                    Math.max(spell.startMs(), period.startMs()),
                    Math.min(
                        period.endMs(),
                        Math.min(spell.endMs(), spell.kind().isPast() ? fromMs : toMs))))
        .filter(spell -> spell.endMs() > spell.startMs())
        .forEach(spells::add);
    describePastOutages();

    TimeRange listed = new TimeRange(fromMs, toMs);
    installedKnown = times(CapacitySpell.Kind.PAST_INSTALLED, listed);
    availableKnown = times(CapacitySpell.Kind.PAST_COMPLETE, listed);
    unwatched = times(CapacitySpell.Kind.UNWATCHED, new TimeRange(0, 0));
  }

  /**
   * A node was of the model and the partitions that the steward first saw it with, or else of those
   * that all GPUs had.
   */
  private void describePastOutages() {
    if (spells.stream().noneMatch(spell -> spell.kind() == CapacitySpell.Kind.PAST_DOWN)) {
      return;
    }
    Map<@Nullable String, CapacitySpell> first = new HashMap<>();
    tables.capacity().firstOfEachNode(cluster).forEach(spell -> first.put(spell.node(), spell));
    List<CapacitySpell> installed =
        spells.stream().filter(spell -> spell.kind() == CapacitySpell.Kind.PAST_INSTALLED).toList();
    spells.replaceAll(
        spell -> {
          List<CapacitySpell> like =
              first.containsKey(spell.node()) ? List.of(first.get(spell.node())) : installed;
          return spell.kind() != CapacitySpell.Kind.PAST_DOWN || like.isEmpty()
              ? spell
              : new CapacitySpell(
                  spell.kind(),
                  spell.node(),
                  like.stream().map(CapacitySpell::model).distinct().count() == 1
                      ? like.getFirst().model()
                      : null,
                  like.stream().map(CapacitySpell::partitions).distinct().count() == 1
                      ? like.getFirst().partitions()
                      : List.of(),
                  spell.gpuCount(),
                  spell.startMs(),
                  spell.endMs());
        });
  }

  private TimeSet times(CapacitySpell.Kind kind, TimeRange more) {
    return new TimeSet(
        Stream.concat(
                spells.stream().filter(spell -> spell.kind() == kind).map(CapacitySpell::range),
                Stream.of(more))
            .toList());
  }

  String cluster() {
    return cluster;
  }

  /** Null if the steward has listed no node. */
  @Nullable TimeRange watched() {
    return watched;
  }

  /** Those with GPUs that reach into a range. */
  List<CapacitySpell> spells(TimeRange range) {
    return spells.stream()
        .filter(
            spell ->
                spell.gpuCount() > 0
                    && spell.startMs() < range.endMs()
                    && spell.endMs() > range.startMs())
        .toList();
  }

  /** Zero for what is known of some times, as the start of a sum. */
  Seconds blank(TimeSet times) {
    boolean isInstalledKnown = shared(installedKnown, times) == times.lengthMs();
    boolean isAvailableKnown =
        isInstalledKnown
            && times.lengthMs() - shared(availableKnown, times) + shared(unwatched, times)
                <= MOST_UNWATCHED_SHARE * times.lengthMs();
    return new Seconds(
        isInstalledKnown ? Double.valueOf(0) : null, isAvailableKnown ? Double.valueOf(0) : null);
  }

  private static long shared(TimeSet one, TimeSet other) {
    return one.within(Long.MIN_VALUE, Long.MAX_VALUE).stream()
        .mapToLong(range -> other.lengthMs(range.startMs(), range.endMs()))
        .sum();
  }

  /**
   * What a spell adds to the sum over some times. A GPU that is held on a drained node is available
   * until its job ends.
   */
  Seconds of(CapacitySpell spell, TimeSet times) {
    double seconds = spell.gpuCount() * times.lengthMs(spell.startMs(), spell.endMs()) / 1e3;
    if (seconds == 0
        || (spell.kind() != CapacitySpell.Kind.DOWN
            && spell.kind() != CapacitySpell.Kind.PAST_DOWN)) {
      return new Seconds(seconds, seconds);
    }
    double heldSeconds =
        Math.min(
            seconds,
            heldWhileDown.computeIfAbsent(spell, this::held).stream()
                .mapToDouble(
                    held ->
                        held.cards()
                            * times.lengthMs(
                                Math.max(spell.startMs(), held.range().startMs()),
                                Math.min(spell.endMs(), held.range().endMs()))
                            / 1e3)
                .sum());
    return spell.kind().isPast()
        ? new Seconds(0.0, heldSeconds - seconds)
        : new Seconds(seconds, heldSeconds);
  }

  private List<Held> held(CapacitySpell spell) {
    String node = PastJob.shortName(Objects.requireNonNull(spell.node()));
    boolean hasOtherModels =
        spells.stream()
            .anyMatch(
                other ->
                    Objects.equals(other.node(), spell.node())
                        && other.startMs() == spell.startMs()
                        && !Objects.equals(other.model(), spell.model()));
    if (agents == null) {
      agents = tables.capacity().agents(cluster);
    }
    List<Held> held = new ArrayList<>();
    for (long id :
        tables
            .capacity()
            .attemptsOn(
                cluster, spell.node(), agents.getOrDefault(node, List.of()), spell.range())) {
      AttemptRow attempt = tables.attempts().get(id).orElseThrow();
      List<AllocationRow> rows = tables.allocations().of(id);
      rows.stream()
          .filter(row -> PastJob.shortName(row.node()).equals(node))
          .filter(
              row ->
                  !hasOtherModels
                      || Gpu.cardModel(Objects.requireNonNullElse(row.model(), ""))
                          .equals(spell.model()))
          .forEach(
              row ->
                  row.amendments()
                      .held(row.startMs(), row.heldUntilMs(nowMs))
                      .forEach(range -> held.add(new Held(range, row.share()))));
      double unplaced =
          attempt.meanUnseenGpus(rows)
              + rows.stream()
                  .filter(AllocationRow::isRecorded)
                  .mapToDouble(AllocationRow::share)
                  .sum();
      List<String> silent =
          unplaced == 0 ? List.of() : AttemptInPeriod.silentNodes(tables, attempt, rows);
      if (silent.contains(node)) {
        held.add(
            new Held(
                new TimeRange(attempt.startMs(), attempt.untilMs(nowMs)),
                unplaced / silent.size()));
      }
    }
    return held;
  }
}
