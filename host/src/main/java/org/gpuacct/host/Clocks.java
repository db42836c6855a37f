package org.gpuacct.host;

/** The wall clock, which may step, and the monotonic one, which never does. */
public interface Clocks {
  Clocks SYSTEM =
      new Clocks() {
        @Override
        public long wallMs() {
          return System.currentTimeMillis();
        }

        @Override
        public long monotonicMs() {
          return System.nanoTime() / 1_000_000;
        }
      };

  long wallMs();

  long monotonicMs();

  /** Wall time less monotonic time. A thread that is held up between the two reads them again. */
  default long offsetMs() {
    while (true) {
      long beforeMs = monotonicMs();
      long wallMs = wallMs();
      if (monotonicMs() - beforeMs <= 1) {
        return wallMs - beforeMs;
      }
    }
  }
}
