package org.gpuacct.gpus;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** A driver that is not installed, or a GPU that is closed to this process. Nothing is broken. */
public final class GpuUnavailable extends Failure {
  private static final long serialVersionUID = 1;

  public GpuUnavailable(String message) {
    super(message);
  }

  /** Some drivers tell of GPUs that a job's cgroup keeps from it. */
  public static boolean canOpen(@Nullable String deviceFile) {
    File file = new File(requireNonNullElse(deviceFile, ""));
    return !file.exists() || (file.canRead() && file.canWrite());
  }
}
