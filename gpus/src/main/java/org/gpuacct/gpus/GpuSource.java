package org.gpuacct.gpus;

import java.util.List;

/** The GPUs of a node. One thread reads them. */
public interface GpuSource extends AutoCloseable {
  /**
   * Looks at every GPU, and returns in bounded time without those that fail or hang.
   *
   * @throws Failure while there is no driver to ask
   */
  List<Reading> read(boolean withProcesses);

  default List<Reading> read() {
    return read(false);
  }

  @Override
  void close();
}
