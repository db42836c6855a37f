package org.gpuacct.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimeRangeTest {
  /** Second by second, with gaps, unread samples and samples that overlap after a clock's step. */
  @Test
  void aSpellHoldsNoMomentThatWasBusyOrUnmeasured() {
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      List<Sample> samples = new ArrayList<>();
      BitSet idle = new BitSet();
      BitSet barred = new BitSet();
      for (int at = 20; at < 400; ) {
        int end = at + 1 + random.nextInt(10);
        long permille = random.nextInt(8) > 0 ? random.nextInt(10) : random.nextBoolean() ? 10 : -1;
        samples.add(
            Sample.over(at * 1000L, end * 1000L)
                .set(Metric.UTILIZATION_PERMILLE, permille)
                .build());
        (permille >= 0 && permille < 10 ? idle : barred).set(at, end);
        at = random.nextInt(10) > 0 ? end : end + random.nextInt(seed % 2 == 0 ? 0 : -15, 5);
      }
      samples.sort(Comparator.comparingLong(Sample::startMs));
      BitSet found = new BitSet();
      List<TimeRange> spells = TimeRange.idle(samples, 1);
      spells.forEach(spell -> found.set((int) spell.startMs() / 1000, (int) spell.endMs() / 1000));
      idle.andNot(barred);

      assertThat(found.stream()).as("seed %d", seed).isSubsetOf(idle.stream().boxed().toList());
      if (seed % 2 == 0) {
        assertThat(found).as("seed %d", seed).isEqualTo(idle);
        assertThat(spells)
            .as("none is cut in two")
            .allMatch(spell -> !found.get((int) spell.endMs() / 1000));
      }
    }
  }
}
