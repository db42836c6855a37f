package org.gpuacct.agent.sampler;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.gpuacct.gpus.Reading;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;

/**
 * Cuts the readings of all GPUs into samples: at each multiple of the interval, and wherever an
 * allocation starts or ends. It has no thread and does no I/O; {@link SamplingLoop} drives it.
 */
public final class Sampler {
  /** The driver's ring holds about 12 s, so one look may fail at no loss. */
  private static final long LONGEST_DRAIN_MS = 5_000;

  private static final long RING_REACH_MS = 10_000;

  /** The ring's window that holds a cut is usually complete this long after it. */
  private static final long RING_DELAY_MS = 220;

  private static final long RING_PATIENCE_MS = 1_500;

  /** Memory has no ring. Looking often after a cut gives a job of a few seconds its peak. */
  private static final long ALERT_MS = 6_000;

  private static final long ALERT_LOOK_MS = 500;
  private static final long GLANCE_MS = 1_000;
  private static final long MAX_CATCH_UP_MS = 60_000;

  private final Timeline timeline;
  private final long intervalMs;
  private final Map<String, PendingReadings> tracks = new LinkedHashMap<>();
  private final NavigableSet<Long> cutsMs = new TreeSet<>();
  private long sampledThroughMs;
  private long alertUntilMs;
  private boolean fresh = true;

  public Sampler(Timeline timeline, long intervalMs) {
    this.timeline = timeline;
    this.intervalMs = intervalMs;
    this.sampledThroughMs = timeline.nowMs() - RING_REACH_MS;
  }

  public long sampledThroughMs() {
    return sampledThroughMs;
  }

  /** Whether the next look is one that completes a sample. */
  public boolean isSampleDue() {
    return nextCutMs() <= timeline.nowMs();
  }

  public void cutAt(long timeMs) {
    if (timeMs > sampledThroughMs) {
      cutsMs.add(timeMs);
    }
    alertUntilMs = Math.max(alertUntilMs, Math.min(timeMs, timeline.nowMs()) + ALERT_MS);
  }

  /** Takes one look's readings, and returns the samples that they complete. */
  public List<Batch.Series> add(List<Reading> readings) {
    long nowMs = timeline.nowMs();
    for (Reading reading : readings) {
      tracks
          .computeIfAbsent(reading.gpu().uuid(), _ -> new PendingReadings(reading.gpu()))
          .add(reading, timeline.offsetMs(), intervalMs + RING_REACH_MS);
    }
    if (fresh && !readings.isEmpty()) {
      // The ring reaches back before the first look, and the energy counter does not.
      cutsMs.add(nowMs);
      fresh = false;
    }
    Map<Gpu, List<Sample>> samples = new LinkedHashMap<>();
    for (long cutMs = nextCutMs(); isComplete(cutMs, nowMs); cutMs = nextCutMs()) {
      boolean blank = true;
      for (PendingReadings track : tracks.values()) {
        Sample sample = track.take(sampledThroughMs, cutMs);
        if (!sample.isBlank()) {
          samples.computeIfAbsent(track.gpu(), _ -> new ArrayList<>()).add(sample);
          blank = false;
        }
      }
      sampledThroughMs = blank ? Math.max(cutMs, nowMs - MAX_CATCH_UP_MS) : cutMs;
      cutsMs.headSet(sampledThroughMs, true).clear();
    }
    if (!samples.isEmpty()) {
      tracks.values().removeIf(track -> track.isGone(nowMs));
    }
    List<Batch.Series> series = new ArrayList<>();
    samples.forEach((gpu, ofGpu) -> series.add(new Batch.Series(gpu, ofGpu)));
    return series;
  }

  /** The next sample of each GPU, as far as it is known by now. Nothing is used up. */
  public List<Batch.Series> preview() {
    List<Batch.Series> series = new ArrayList<>();
    for (PendingReadings track : tracks.values()) {
      track
          .preview(sampledThroughMs, nextCutMs())
          .ifPresent(sample -> series.add(new Batch.Series(track.gpu(), List.of(sample))));
    }
    return series;
  }

  public long msUntilNextLook() {
    long nowMs = timeline.nowMs();
    if (nextCutMs() <= nowMs) {
      return RING_DELAY_MS;
    }
    long looksPerInterval = Math.ceilDiv(intervalMs, LONGEST_DRAIN_MS);
    long stepMs = Math.ceilDiv(intervalMs, looksPerInterval);
    long phaseMs = Math.floorMod(nowMs - RING_DELAY_MS, intervalMs);
    long waitMs = Math.min(stepMs - phaseMs % stepMs, intervalMs - phaseMs);
    if (nowMs < alertUntilMs) {
      return Math.min(waitMs, ALERT_LOOK_MS);
    }
    for (PendingReadings track : tracks.values()) {
      if (track.livesOnGlances(nowMs)) {
        return Math.min(waitMs, GLANCE_MS);
      }
    }
    return waitMs;
  }

  public void save(Encoder out) {
    out.number(sampledThroughMs)
        .list(cutsMs, Encoder::number)
        .list(tracks.values(), PendingReadings::save);
  }

  /**
   * Goes on where an earlier process stopped, so that the ring fills the gap and nothing doubles.
   */
  public void restore(Decoder in) {
    long throughMs = in.number();
    List<Long> cuts = in.list(Decoder::number);
    List<PendingReadings> saved = in.list(PendingReadings::restore);
    timeline.skipTo(throughMs);
    sampledThroughMs = throughMs;
    cutsMs.addAll(cuts);
    saved.forEach(track -> tracks.put(track.gpu().uuid(), track));
  }

  /** Starts afresh, but after the time that a saved one has covered, whatever the clock says. */
  public void startAfter(Decoder in) {
    long throughMs = in.number();
    timeline.skipTo(throughMs);
    sampledThroughMs = Math.max(sampledThroughMs, throughMs);
  }

  private long nextCutMs() {
    long regularMs = (Math.floorDiv(sampledThroughMs, intervalMs) + 1) * intervalMs;
    Long cutMs = cutsMs.higher(sampledThroughMs);
    return cutMs == null ? regularMs : Math.min(cutMs, regularMs);
  }

  private boolean isComplete(long cutMs, long nowMs) {
    if (cutMs > nowMs) {
      return false;
    }
    for (PendingReadings track : tracks.values()) {
      if (track.awaits(cutMs) && nowMs - cutMs < RING_PATIENCE_MS) {
        return false;
      }
    }
    return true;
  }
}
