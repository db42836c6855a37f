package org.gpuacct.gpus.nvidia;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.model.Metric;

/**
 * The clock of a card's multiprocessors, and the share of its peak arithmetic that follows from it.
 */
final class SmClock {
  private static final int SM = 1;
  private static final Feature CLOCK = Feature.reading(Metric.SM_CLOCK_MEGAHERTZ);
  private static final Feature PEAK_FLOPS = Feature.reading(Metric.PEAK_FLOPS_PERMILLE);

  private final LibraryCalls nvml;
  private final long device;
  private final long mostMhz;

  /** As of the last two looks, which span the usual interval. */
  private long presentMhz;

  private long earlierMhz;

  SmClock(LibraryCalls nvml, long device) {
    this.nvml = nvml;
    this.device = device;
    mostMhz = nvml.ask("nvmlDeviceGetMaxClockInfo", device, SM, nvml.out) ? nvml.u32(0) : 0;
  }

  void read(Reading card) {
    if (nvml.ask(card, CLOCK, "nvmlDeviceGetClockInfo", device, SM, nvml.out)) {
      card.set(CLOCK, nvml.u32(0));
    }
    earlierMhz = presentMhz;
    presentMhz = requireNonNullElse(card.get(CLOCK), 0L);
  }

  /**
   * The higher clock counts, since a card slows its clock while it waits, when no tensor core
   * works.
   */
  void estimatePeakFlops(Reading reading) {
    long mhz = Math.min(mostMhz, Math.max(presentMhz, earlierMhz));
    for (Window tensor : reading.windows(Feature.TENSOR_ACTIVITY)) {
      if (mhz > 0 && tensor.value() != Window.IMPOSSIBLE) {
        reading.addWindows(
            PEAK_FLOPS,
            List.of(
                new Window(
                    tensor.startMs(),
                    tensor.endMs(),
                    Math.round((double) tensor.value() * mhz / mostMhz))));
      }
    }
    reading.miss(PEAK_FLOPS, "it needs the tensor activity and the SM clock");
  }
}
