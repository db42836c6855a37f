package org.gpuacct.host;

/** Clocks that move only when told to, for simulations and tests. */
public final class ManualClocks implements Clocks {
  private long wallMs;
  private long monotonicMs;

  public ManualClocks(long wallMs) {
    this.wallMs = wallMs;
  }

  public synchronized void advance(long ms) {
    wallMs += ms;
    monotonicMs += ms;
  }

  /** Sets the wall clock forward or back, as an admin or a time daemon does. */
  public synchronized void stepWall(long ms) {
    wallMs += ms;
  }

  @Override
  public synchronized long wallMs() {
    return wallMs;
  }

  @Override
  public synchronized long monotonicMs() {
    return monotonicMs;
  }
}
