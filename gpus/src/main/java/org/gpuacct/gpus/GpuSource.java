package org.gpuacct.gpus;

import java.util.List;
import org.gpuacct.model.GpuFault;

/** The GPUs of a node. One thread reads them. */
public interface GpuSource extends AutoCloseable {
  /**
   * Looks at every GPU, and returns in bounded time without those that fail or hang.
   *
   * @throws Failure while there is no driver to ask
   */
  List<Reading> read(ReadDepth depth);

  default List<Reading> read() {
    return read(ReadDepth.QUICK);
  }

  /** What has gone wrong since the last call, on the monotonic clock. */
  default List<GpuFault> takeFaults() {
    return List.of();
  }

  /** Those of them that still held at the last look. */
  default List<GpuFault> lastingFaults() {
    return List.of();
  }

  /**
   * Lets go of the drivers until the next look. Returns false while a call that hangs holds one.
   */
  default boolean release() {
    return true;
  }

  @Override
  default void close() {
    release();
  }
}
