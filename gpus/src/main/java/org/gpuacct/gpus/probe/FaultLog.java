package org.gpuacct.gpus.probe;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.GpuFault;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.core.report.Units;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.jspecify.annotations.Nullable;

/** Turns what the looks show into faults, each told once. */
final class FaultLog {
  /** A fault that keeps coming is told again after this long. */
  private static final long REPEAT_MS = 60_000;

  private static final long THROTTLING_REPEAT_MS = 10 * 60_000;
  private static final int MAX_WAITING = 1_000;

  /** What is remembered of a card. */
  private static final class Card {
    final Trouble trouble = new Trouble();
    final Map<String, Long> toldMs = new HashMap<>();
    List<Reading> latest = List.of();
    boolean isUnreadable;
    boolean isThrottled;
    @Nullable Long eccErrors;
    long eccReadMs;
  }

  private final Map<String, Card> cards = new HashMap<>();
  private List<GpuFault> waiting = new ArrayList<>();

  void note(Outcome outcome, long nowMs) {
    Card card = cards.computeIfAbsent(outcome.name(), _ -> new Card());
    if (outcome.isFault()) {
      noteUnreadable(card, outcome, nowMs);
    } else if (outcome.status() == Outcome.Status.READ) {
      if (card.isUnreadable) {
        card.trouble.clear(outcome.name() + " answers again");
      }
      card.isUnreadable = false;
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

  private void noteUnreadable(Card card, Outcome outcome, long nowMs) {
    if (card.isUnreadable) {
      return;
    }
    card.isUnreadable = true;
    String text = " cannot be read (" + outcome.reason() + ")";
    card.trouble.report(outcome.name() + text + "; its time counts as unmeasured");
    if (card.latest.isEmpty()) {
      add(
          card,
          new GpuFault(null, nowMs, GpuFault.Kind.UNREADABLE, null, true, outcome.name() + text),
          REPEAT_MS);
    }
    for (Reading last : card.latest) {
      long atMs = between(last.atMs(), Math.min(nowMs, last.atMs() + 1_000));
      add(
          card,
          new GpuFault(last.gpu(), atMs, GpuFault.Kind.UNREADABLE, null, true, "the GPU" + text),
          REPEAT_MS);
    }
  }

  private void noteReadings(Card card, List<Reading> readings) {
    Reading first = readings.getFirst();
    long atMs =
        card.latest.isEmpty() ? first.atMs() : between(card.latest.getFirst().atMs(), first.atMs());
    Long eccErrors = first.get(Feature.ECC_ERRORS);
    long newErrors = eccErrors == null || card.eccErrors == null ? 0 : eccErrors - card.eccErrors;
    boolean isThrottled = false;
    for (Reading reading : readings) {
      Gpu gpu = reading.gpu();
      for (Reading.Xid xid : reading.xids()) {
        String text = "Xid " + xid.code() + ": " + xid.meaning();
        add(
            card,
            new GpuFault(gpu, atMs, GpuFault.Kind.XID, xid.code(), xid.isHardware(), text),
            REPEAT_MS);
      }
      if (newErrors > 0) {
        String text = Units.count(newErrors, "memory error") + " could not be corrected (ECC)";
        add(
            card,
            new GpuFault(
                gpu, between(card.eccReadMs, first.atMs()), GpuFault.Kind.ECC, null, true, text),
            REPEAT_MS);
      }
      if (requireNonNullElse(reading.get(Feature.THROTTLING), 0L) > 0) {
        isThrottled = true;
        if (!card.isThrottled) {
          String text = "heat or the power supply began to slow the GPU";
          add(
              card,
              new GpuFault(gpu, atMs, GpuFault.Kind.THROTTLED, null, true, text),
              THROTTLING_REPEAT_MS);
        }
      }
    }
    if (eccErrors != null) {
      card.eccErrors = eccErrors;
      card.eccReadMs = first.atMs();
    }
    card.isThrottled = first.get(Feature.THROTTLING) == null ? card.isThrottled : isThrottled;
    card.latest = readings;
  }

  private void add(Card card, GpuFault fault, long repeatMs) {
    String key = (fault.gpu() == null ? "" : fault.gpu().uuid()) + fault.kind() + fault.code();
    card.toldMs.values().removeIf(ms -> fault.atMs() - ms > THROTTLING_REPEAT_MS);
    Long toldMs = card.toldMs.get(key);
    // The next job may well make the same mistake as the last, and its owner wants to know too.
    boolean isDue = toldMs == null || fault.atMs() - toldMs >= (fault.isHardware() ? repeatMs : 1);
    if (isDue && waiting.size() < MAX_WAITING) {
      card.toldMs.put(key, fault.atMs());
      waiting.add(fault);
    }
  }

  /** Each job's start and end set off a look, so the middle between two lies within one job. */
  private static long between(long earlierMs, long laterMs) {
    return (earlierMs + laterMs) / 2;
  }
}
