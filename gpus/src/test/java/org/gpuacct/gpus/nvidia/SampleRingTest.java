package org.gpuacct.gpus.nvidia;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.ManualClocks;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SampleRingTest {
  private static final long NOW_MS = 1_800_000_000_000L;
  private final ManualClocks clocks = new ManualClocks(NOW_MS - 50_000);
  private final SampleRing ring = new SampleRing();

  @BeforeEach
  void letTimePass() {
    clocks.advance(50_000);
  }

  private static List<SampleRing.Entry> entries(long... endsMs) {
    return LongStream.of(endsMs)
        .mapToObj(endMs -> new SampleRing.Entry(endMs * 1000, 500))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(longs = {NOW_MS, 50_000, 777_000_000})
  void findsTheWindowsWhateverTheDriverCountsFrom(long driverNowMs) {
    assertThat(ring.windows(entries(driverNowMs - 200, driverNowMs), clocks).getLast())
        .isEqualTo(new Window(49_800, 50_000, 500));
  }

  @Test
  void givesNoEntryTwiceAndDoesNotStretchOneOverLostOnes() {
    ring.windows(entries(NOW_MS - 200, NOW_MS), clocks);
    clocks.advance(30_000);

    assertThat(ring.windows(entries(NOW_MS, NOW_MS + 30_000), clocks))
        .containsExactly(new Window(79_800, 80_000, 500));
  }

  @Test
  void aThreadThatIsHeldUpBetweenTheTwoClocksShiftsNoWindow() {
    Clocks halting =
        new Clocks() {
          private long haltMs = 600;

          @Override
          public long wallMs() {
            clocks.advance(haltMs);
            haltMs = 0;
            return clocks.wallMs();
          }

          @Override
          public long monotonicMs() {
            return clocks.monotonicMs();
          }
        };

    assertThat(ring.windows(entries(NOW_MS - 200, NOW_MS), halting).getLast())
        .isEqualTo(new Window(49_800, 50_000, 500));
  }

  @Test
  void goesOnAfterTheWallClockIsSetBack() {
    ring.windows(entries(NOW_MS - 200, NOW_MS), clocks);
    clocks.advance(4_000);
    clocks.stepWall(-3_600_000);
    ring.forgetIfAhead(clocks);

    assertThat(ring.windows(entries(clocks.wallMs()), clocks))
        .containsExactly(new Window(53_800, 54_000, 500));
  }
}
