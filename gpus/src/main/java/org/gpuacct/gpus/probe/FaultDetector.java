package org.gpuacct.gpus.probe;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/** Turns what the looks show into faults, each told once. */
final class FaultDetector {
  /** A fault that keeps coming is told again after this long. */
  private static final long REPEAT_MS = 60_000;

  private static final int MAX_WAITING = 1_000;

  /** What is remembered of a card. */
  private static final class Card {
    final LastingFault trouble = new LastingFault();
    final Map<String, Long> toldMs = new HashMap<>();
    List<Reading> latest = List.of();
    boolean isUnreadable;

    /** The latest of each kind that lasts, by GPU and kind, and those of them that hold now. */
    final Map<String, GpuFault> spells = new HashMap<>();

    List<GpuFault> outages = List.of();
    List<GpuFault> throttlings = List.of();
    @Nullable Long eccErrors;
    long eccReadMs;
  }

  private final Map<String, Card> cards = new HashMap<>();
  private List<GpuFault> waiting = new ArrayList<>();

  void note(ProbeResult outcome, long nowMs) {
    Card card = cards.computeIfAbsent(outcome.name(), _ -> new Card());
    if (outcome.isFault()) {
      noteUnreadable(card, outcome, nowMs);
    } else if (outcome.status() == ProbeResult.Status.READ) {
      if (card.isUnreadable) {
        card.trouble.clear(outcome.name() + " answers again");
      }
      card.isUnreadable = false;
      card.outages = List.of();
      if (!outcome.readings().isEmpty()) {
        noteReadings(card, outcome.readings());
      }
    }
  }

  List<GpuFault> take() {
    List<GpuFault> taken = waiting;
    waiting = new ArrayList<>();
    return taken;
  }

  List<GpuFault> lasting() {
    List<GpuFault> lasting = new ArrayList<>();
    for (Card card : cards.values()) {
      lasting.addAll(card.isUnreadable ? card.outages : card.throttlings);
    }
    return lasting;
  }

  private void noteUnreadable(Card card, ProbeResult outcome, long nowMs) {
    String text = " cannot be read (" + outcome.reason() + ")";
    if (!card.isUnreadable) {
      card.trouble.report(outcome.name() + text + "; it is tried again by itself");
    }
    card.isUnreadable = true;
    List<GpuFault> outages = new ArrayList<>();
    if (card.latest.isEmpty()) {
      outages.add(
          new GpuFault(null, nowMs, GpuFault.Kind.UNREADABLE, null, true, outcome.name() + text));
    }
    for (Reading last : card.latest) {
      long atMs = between(last.atMs(), Math.min(nowMs, last.atMs() + 1_000));
      outages.add(
          new GpuFault(last.gpu(), atMs, GpuFault.Kind.UNREADABLE, null, true, "the GPU" + text));
    }
    card.outages = outages.stream().map(outage -> goOn(card, outage, nowMs)).toList();
  }

  private void noteReadings(Card card, List<Reading> readings) {
    Reading first = readings.getFirst();
    long atMs =
        card.latest.isEmpty() ? first.atMs() : between(card.latest.getFirst().atMs(), first.atMs());
    Long eccErrors = first.get(Feature.ECC_ERRORS);
    long newErrors = eccErrors == null || card.eccErrors == null ? 0 : eccErrors - card.eccErrors;
    List<GpuFault> throttlings = new ArrayList<>();
    for (Reading reading : readings) {
      Gpu gpu = reading.gpu();
      for (Reading.Xid xid : reading.xids()) {
        String text = "Xid " + xid.code() + ": " + xid.meaning();
        add(card, new GpuFault(gpu, atMs, GpuFault.Kind.XID, xid.code(), xid.isHardware(), text));
      }
      if (newErrors > 0) {
        String text = Units.count(newErrors, "memory error") + " could not be corrected (ECC)";
        add(
            card,
            new GpuFault(
                gpu, between(card.eccReadMs, first.atMs()), GpuFault.Kind.ECC, null, true, text));
      }
      if (requireNonNullElse(reading.get(Feature.THROTTLING), 0L) > 0) {
        String text = "heat or the power supply slowed the GPU";
        throttlings.add(
            goOn(
                card,
                new GpuFault(gpu, atMs, GpuFault.Kind.THROTTLED, null, true, text),
                reading.atMs()));
      }
    }
    if (eccErrors != null) {
      card.eccErrors = eccErrors;
      card.eccReadMs = first.atMs();
    }
    card.throttlings = first.get(Feature.THROTTLING) == null ? card.throttlings : throttlings;
    card.latest = readings;
  }

  /** A fault that lasts is new only after a break, so that a GPU that flaps fills no list. */
  private GpuFault goOn(Card card, GpuFault seen, long nowMs) {
    card.spells.values().removeIf(spell -> nowMs - spell.untilMs() > 2 * REPEAT_MS);
    if (!card.spells.containsKey(key(seen))) {
      add(card, seen);
    }
    GpuFault spell = card.spells.getOrDefault(key(seen), seen).lastingUntil(nowMs);
    card.spells.put(key(seen), spell);
    return spell;
  }

  private void add(Card card, GpuFault fault) {
    card.toldMs.values().removeIf(ms -> fault.atMs() - ms >= REPEAT_MS);
    // The next job may well make the same mistake as the last, and its owner wants to know too.
    Long toldMs = card.toldMs.get(key(fault));
    if ((toldMs == null || (!fault.isHardware() && fault.atMs() > toldMs))
        && waiting.size() < MAX_WAITING) {
      card.toldMs.put(key(fault), fault.atMs());
      waiting.add(fault);
    }
  }

  private static String key(GpuFault fault) {
    return (fault.gpu() == null ? "" : fault.gpu().uuid()) + fault.kind() + fault.code();
  }

  /** Each job's start and end set off a look, so the middle between two lies within one job. */
  private static long between(long earlierMs, long laterMs) {
    return (earlierMs + laterMs) / 2;
  }
}
