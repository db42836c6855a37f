package org.gpuacct.core.host;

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
}
