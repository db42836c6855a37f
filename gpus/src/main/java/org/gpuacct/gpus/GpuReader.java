package org.gpuacct.gpus;

import java.util.List;

/** Reads one card through its vendor's library, on a thread of its own. */
public interface GpuReader {
  /**
   * Returns a reading of the card, or one of each slice that it has now.
   *
   * @throws Failure if the card gives nothing at all
   */
  List<Reading> read(ReadDepth depth);
}
