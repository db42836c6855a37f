package org.gpuacct.gpus;

import java.util.List;
import org.gpuacct.host.Clocks;
import org.jspecify.annotations.Nullable;

/** All that is known of one maker's GPUs. */
public interface Vendor {
  String name();

  /**
   * Loads its driver into this process, and returns a reader for each card, by the card's index.
   *
   * @throws OutOfReach if this host has none of its GPUs
   */
  List<GpuReader> open(Clocks clocks);

  Visibility visibility();

  /** Asks the vendor's own tool once. */
  List<ToolReading> askTool();

  /**
   * What the tool shows of one card.
   *
   * @param name one that the card answers to
   */
  record ToolReading(
      String tool,
      String name,
      @Nullable Double utilizationPct,
      @Nullable Double memoryUsedBytes,
      @Nullable Double powerWatts,
      @Nullable Double temperatureCelsius) {

    /** Null for "N/A" and its kin. */
    public static @Nullable Double figure(String cell, double unit) {
      return cell.strip().matches("\\d{1,18}(\\.\\d+)?") ? Double.parseDouble(cell) * unit : null;
    }
  }
}
