package org.gpuacct.gpus;

/** Reads one GPU through its vendor's library, on a thread of its own. */
public interface GpuReader {
  /** Throws a {@link org.gpuacct.core.Failure} if the GPU gives nothing at all. */
  Reading read(boolean withProcesses);
}
