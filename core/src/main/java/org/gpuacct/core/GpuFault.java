package org.gpuacct.core;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that went wrong with a GPU.
 *
 * @param gpu null if its driver has never told which one it is
 * @param isHardware whether the admin should look at it, and not the job's owner
 */
public record GpuFault(
    @Nullable Gpu gpu, long atMs, Kind kind, @Nullable Long code, boolean isHardware, String text) {

  /** Only an Xid has a code. */
  public enum Kind {
    XID,
    ECC,
    THROTTLED,
    UNREADABLE,
    PAUSED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public GpuFault shifted(long offsetMs) {
    return new GpuFault(gpu, atMs + offsetMs, kind, code, isHardware, text);
  }
}
