package org.gpuacct.gpus;

import org.jspecify.annotations.Nullable;

/**
 * A process on a GPU.
 *
 * @param work since the last look, in a unit that is the same for all of that look
 */
public record GpuProcess(long id, @Nullable Long memoryBytes, long work) {
  private static final long MAX_ID = 1 << 22;

  /** Records of another size than was expected give ids that no kernel hands out. */
  public boolean isPlausible() {
    return id > 0 && id <= MAX_ID;
  }
}
