package org.gpuacct.protocol.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class RiceColumnTest {
  @Test
  void anyNumbersComeBack() {
    for (int seed = 0; seed < 2_000; seed++) {
      Random random = new Random(seed);
      int usual = random.nextInt(65);
      long[] numbers =
          random
              .longs(random.nextInt(150))
              .map(
                  bits ->
                      random.nextInt(20) == 0
                          ? bits >> random.nextInt(64)
                          : usual == 64 ? 0 : bits >> usual)
              .toArray();
      Decoder in = new Decoder(RiceColumn.write(new Encoder(), numbers).toBytes());

      assertThat(RiceColumn.read(in, numbers.length)).as("seed %d", seed).isEqualTo(numbers);
      assertThat(in.hasMore()).isFalse();
    }
  }

  @Test
  void randomBytesGiveNumbersOrARefusal() {
    int refusals = 0;
    for (int seed = 0; seed < 2_000; seed++) {
      byte[] bytes = new byte[seed % 200];
      new Random(seed).nextBytes(bytes);
      try {
        assertThat(RiceColumn.read(new Decoder(new Encoder().number(1).bytes(bytes).toBytes()), 40))
            .hasSize(40);
      } catch (FormatException e) {
        refusals++;
      }
    }
    assertThat(refusals).isBetween(1, 1_999);
  }
}
