package org.gpuacct.model;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that went wrong with a GPU.
 *
 * @param gpu null if its driver has never told which one it is
 * @param untilMs when one that lasts was last seen. It is told again and again, with the same start
 * @param isHardware whether the admin should look at it, and not the job's owner
 */
public record GpuFault(
    @Nullable Gpu gpu,
    long atMs,
    long untilMs,
    Kind kind,
    @Nullable Long code,
    boolean isHardware,
    String text) {

  public GpuFault(
      @Nullable Gpu gpu,
      long atMs,
      Kind kind,
      @Nullable Long code,
      boolean isHardware,
      String text) {
    this(gpu, atMs, atMs, kind, code, isHardware, text);
  }

  /** Only an Xid has a code. */
  public enum Kind {
    XID,
    ECC,
    THROTTLED,
    UNREADABLE,
    PAUSED,
    /** The node has fewer GPUs than it should. */
    MISSING,
    /** A job was given a GPU, and the node cannot tell which. */
    UNMAPPED,
    /** Its utilization reads idle, and another signal says that it works. */
    DOUBTED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public GpuFault shifted(long offsetMs) {
    return new GpuFault(gpu, atMs + offsetMs, untilMs + offsetMs, kind, code, isHardware, text);
  }

  public GpuFault lastingUntil(long timeMs) {
    return new GpuFault(gpu, atMs, Math.max(atMs + 1, timeMs), kind, code, isHardware, text);
  }

  public boolean isNew() {
    return untilMs == atMs;
  }
}
