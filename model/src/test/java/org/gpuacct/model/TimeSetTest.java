package org.gpuacct.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TimeSetTest {
  @Test
  void itHasEachMomentOnce() {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      List<TimeRange> ranges =
          random
              .ints(random.nextInt(8), 0, 60)
              .mapToObj(start -> new TimeRange(start, start + random.nextInt(-1, 15)))
              .toList();
      int from = random.nextInt(80);
      int to = random.nextInt(80);
      long expected =
          IntStream.range(from, to)
              .filter(
                  ms ->
                      ranges.stream()
                          .anyMatch(range -> range.startMs() <= ms && ms < range.endMs()))
              .count();

      assertThat(new TimeSet(ranges).lengthMs(from, to)).isEqualTo(expected);
      assertThat(new TimeSet(ranges).within(from, to).stream().mapToLong(TimeRange::lengthMs).sum())
          .isEqualTo(expected);
    }
  }
}
