package org.gpuacct.protocol.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.zip.CRC32;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.RandomSamples;
import org.gpuacct.model.Sample;
import org.junit.jupiter.api.Test;

class FormatsTest {
  private static final Gpu GPU =
      new Gpu("GPU-1", "Modèle", 3, null, "AMD", new Gpu.Slice(1, 3 / 7.0), "blind");
  private static final Attempt ATTEMPT =
      new Attempt(new AttemptKey("c", "5", 0, null), "4_1", "4", "alice", null, "gpu", 2, 1);

  private static Batch batch(Random random) {
    return new Batch(
        "spool",
        random.nextLong(1L << 40),
        List.of(new Batch.Series(GPU, 2, RandomSamples.series(random, random.nextInt(60)))),
        List.of(
            new Allocation(ATTEMPT, "n1", "0", GPU, 1, 2, null, false, new Portion(1.0 / 3, 2, 1)),
            new Allocation(ATTEMPT, "n1", "1", null, 1, 1, 2L, true, Portion.WHOLE)),
        List.of(),
        List.of(),
        List.of(new HostSample(ATTEMPT.key(), "n1", 9, new HostUsage(8, 7, 6, 5, true))),
        List.of(
            new GpuFault(GPU, 4, GpuFault.Kind.XID, 79L, true, "gone"),
            new GpuFault(null, 5, GpuFault.Kind.UNREADABLE, null, false, "")),
        List.of());
  }

  @Test
  void batchesComeBackAsTheyWent() {
    for (int seed = 0; seed < 300; seed++) {
      Batch batch = batch(new Random(seed));

      assertThat(Batch.decode(batch.encode())).as("seed %d", seed).isEqualTo(batch);
    }
  }

  @Test
  void aSurveyFromAStewardOfTheFirstReleaseIsRead() {
    Attempt attempt =
        new Attempt(
            new AttemptKey("c", "7", 0, 5_000L), "7", null, "alice", "physics", "gpu", 2, 1);
    byte[] sent =
        HexFormat.of()
            .parseHex(
                "0202630202630237020002904e0237000a616c696365020e70687973696373020667707504020a747261696e0e72756e6e696e67d08c01000202020c6e6f726d616c00080202020202630237020002904e");

    assertThat(Survey.decode(sent))
        .isEqualTo(
            new Survey(
                "c",
                List.of(
                    new JobFacts(attempt, "train", JobState.RUNNING, 9_000, null)
                        .with(JobTraits.of("normal", false, 4, true))),
                List.of(attempt.key())));
  }

  @Test
  void surveysAndQuestionsComeBackAsTheyWent() {
    Survey survey =
        new Survey(
            "c",
            List.of(new JobFacts(ATTEMPT, "two\nlines", JobState.TIMEOUT, 1, 2L)),
            List.of(ATTEMPT.key()));

    assertThat(Survey.decode(survey.encode())).isEqualTo(survey);
    assertThat(WantedAttempts.decode(new WantedAttempts(survey.forgotten()).encode()).attempts())
        .isEqualTo(survey.forgotten());
  }

  @Test
  void damageGivesAFormatExceptionAndNothingWorse() {
    int refused = 0;
    for (int seed = 0; seed < 3000; seed++) {
      Random random = new Random(seed);
      byte[] bytes = batch(random).encode();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        Batch.decode(seed % 2 == 0 ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length)));
      } catch (FormatException expected) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(1500);
  }

  @Test
  void aChunkOfVersionOneIsReadAndAnUnknownMetricSkipped() {
    byte[] body =
        new Encoder()
            .number(1)
            .number(5_000)
            .number(10_000)
            .text("later")
            .bytes(new byte[] {1, 2, 3})
            .text("util")
            .bytes(new Encoder().number(10).number(0).number(73).toBytes())
            .toBytes();

    CRC32 crc = new CRC32();
    crc.update(body);
    assertThatThrownBy(() -> Chunk.decode(new Encoder().number(1).bytes(body).number(0).toBytes()))
        .hasMessageContaining("damaged");
    assertThat(Chunk.decode(new Encoder().number(1).bytes(body).number(crc.getValue()).toBytes()))
        .containsExactly(Sample.over(5_000, 15_000).set(Metric.UTILIZATION_PERMILLE, 720L).build());
  }

  @Test
  void powerThatFollowsTheUtilizationTakesLittleRoomAndComesBackExactly() {
    Random random = new Random(1);
    List<Sample> alone = new ArrayList<>();
    List<Sample> both = new ArrayList<>();
    for (long i = 0; i < 360; i++) {
      long permille = random.nextInt(1_001);
      alone.add(Sample.over(i, i + 1).set(Metric.UTILIZATION_PERMILLE, permille).build());
      both.add(
          alone.getLast().toBuilder()
              .set(Metric.ENERGY_MILLIJOULES, 700 + 5 * permille + random.nextInt(4))
              .build());
    }
    assertThat(Chunk.decode(Chunk.encode(both))).isEqualTo(both);
    assertThat(Chunk.decode(Chunk.encode(both), 0, 360, Set.of())).isEqualTo(alone);
    assertThat(Chunk.encode(both).length - Chunk.encode(alone).length).isLessThan(220);
  }

  @Test
  void aLaterVersionIsRefusedByNumber() {
    assertThatThrownBy(() -> Chunk.decode(new Encoder().number(2).toBytes()))
        .isInstanceOf(FormatException.class)
        .hasMessageContaining("not 2");
  }
}
