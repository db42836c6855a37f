package org.gpuacct.agent.sampler;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.protocol.format.StateFile;

/**
 * The node's time: UTC, carried forward by the monotonic clock. It never goes back, so a wall clock
 * that is set neither stretches a job nor gives it samples of another time. It follows that clock
 * only while no job holds a GPU: forward at once, and back by running at half speed.
 */
public final class Timeline {
  private static final int VERSION = 1;
  private static final long JITTER_MS = 50;

  /** The offset at a time of the monotonic clock, from when it falls until another. */
  private record Offset(long offsetMs, long slowFromMs, long slowUntilMs) {
    static Offset steady(long offsetMs) {
      return new Offset(offsetMs, 0, 0);
    }

    long offsetAt(long monotonicMs) {
      return offsetMs - (Math.clamp(monotonicMs, slowFromMs, slowUntilMs) - slowFromMs) / 2;
    }
  }

  private final Clocks clocks;
  private volatile Offset offsetPlan;
  private LongConsumer keep = _ -> {};

  public Timeline(Clocks clocks) {
    this.clocks = clocks;
    offsetPlan = Offset.steady(clocks.offsetMs());
  }

  /** Goes on with that of the last process since the node was booted, and is kept for the next. */
  public static Timeline keptIn(Path path, String bootId, Clocks clocks) throws IOException {
    Timeline timeline = new Timeline(clocks);
    StateFile file = new StateFile(path);
    file.restore(
        saved -> {
          Decoder in = new Decoder(saved).version("timeline", VERSION);
          if (in.text().equals(bootId)) {
            timeline.offsetPlan = Offset.steady(in.number());
          }
        });
    timeline.keep =
        offsetMs ->
            file.save(new Encoder().number(VERSION).text(bootId).number(offsetMs).toBytes());
    timeline.take(timeline.offsetPlan);
    return timeline;
  }

  public long nowMs() {
    long monotonicMs = clocks.monotonicMs();
    return monotonicMs + offsetPlan.offsetAt(monotonicMs);
  }

  /** What to add to a time of the monotonic clock. */
  public long offsetMs() {
    return offsetPlan.offsetAt(clocks.monotonicMs());
  }

  /** Converts a recent time from a hook or the scheduler. */
  public long fromWall(long wallMs) {
    long wallOffsetMs = clocks.offsetMs();
    long aheadMs = offsetPlan.offsetAt(wallMs - wallOffsetMs) - wallOffsetMs;
    return Math.abs(aheadMs) < JITTER_MS ? wallMs : wallMs + aheadMs;
  }

  /** Moves it on, if it is before a time that has been recorded. */
  synchronized void skipTo(long recordedMs) {
    if (nowMs() < recordedMs) {
      take(Offset.steady(recordedMs - clocks.monotonicMs()));
    }
  }

  /** Call it while no job holds a GPU. */
  public synchronized void followWall() {
    long monotonicMs = clocks.monotonicMs();
    long offsetMs = offsetPlan.offsetAt(monotonicMs);
    long aheadMs = offsetMs - clocks.offsetMs();
    if (aheadMs < -JITTER_MS) {
      take(Offset.steady(offsetMs - aheadMs));
    } else if (Math.abs(offsetPlan.offsetAt(Long.MAX_VALUE) - clocks.offsetMs()) > JITTER_MS) {
      take(new Offset(offsetMs, monotonicMs, monotonicMs + 2 * Math.max(0, aheadMs)));
    } else {
      keep.accept(offsetMs);
    }
  }

  /** Call it as soon as a job may hold one. */
  public synchronized void keepPace() {
    long monotonicMs = clocks.monotonicMs();
    if (monotonicMs < offsetPlan.slowUntilMs()
        && offsetPlan.slowFromMs() < offsetPlan.slowUntilMs()) {
      offsetPlan = new Offset(offsetPlan.offsetMs(), offsetPlan.slowFromMs(), monotonicMs);
      keep.accept(offsetPlan.offsetAt(monotonicMs));
    }
  }

  /**
   * A process that dies while it runs slow leaves an offset that is too high, which harms no job.
   */
  private synchronized void take(Offset next) {
    offsetPlan = next;
    keep.accept(next.offsetMs());
  }
}
