package org.gpuacct.agent.pause;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/** GPUs that give no reading, and whose drivers are let go of, during a {@link Pause}. */
public final class PausableGpus implements GpuSource {
  private final GpuSource source;
  private final Pause pause;
  private final Clocks clocks;
  private final List<GpuFault> faults = new ArrayList<>();
  private List<GpuFault> lasting = List.of();
  private List<Reading> latest = List.of();

  /** Null before the first look, when an earlier agent's answer may still lie there. */
  private @Nullable Boolean isPaused;

  public PausableGpus(GpuSource source, Pause pause, Clocks clocks) {
    this.source = source;
    this.pause = pause;
    this.clocks = clocks;
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    OptionalLong untilMs = pause.untilMs(clocks.wallMs());
    if (isPaused == null || isPaused != untilMs.isPresent()) {
      change(untilMs);
    }
    if (untilMs.isEmpty()) {
      latest = source.read(depth);
      return latest;
    }
    answer(source.release() ? Pause.Answer.RELEASED : Pause.Answer.STUCK);
    return List.of();
  }

  @Override
  public List<GpuFault> takeFaults() {
    List<GpuFault> taken = new ArrayList<>(faults);
    faults.clear();
    taken.addAll(source.takeFaults());
    return taken;
  }

  @Override
  public List<GpuFault> lastingFaults() {
    return Boolean.TRUE.equals(isPaused)
        ? lasting.stream().map(fault -> fault.lastingUntil(clocks.monotonicMs())).toList()
        : source.lastingFaults();
  }

  @Override
  public boolean release() {
    return source.release();
  }

  private void change(OptionalLong untilMs) {
    if (untilMs.isPresent()) {
      String text = "the admin paused the readings";
      Log.say(text + ", until " + Units.toSecond(untilMs.getAsLong()) + " at the latest");
      long nowMs = clocks.monotonicMs();
      lasting =
          latest.stream()
              .map(
                  reading ->
                      new GpuFault(reading.gpu(), nowMs, GpuFault.Kind.PAUSED, null, false, text))
              .toList();
      faults.addAll(lasting);
    } else {
      answer(null);
      if (isPaused != null) {
        Log.say("the pause is over, and the GPUs are read again");
      }
    }
    isPaused = untilMs.isPresent();
  }

  private void answer(Pause.@Nullable Answer answer) {
    try {
      pause.setAnswer(answer);
    } catch (IOException diskIsFull) {
      // The command then says that it got no answer.
    }
  }
}
