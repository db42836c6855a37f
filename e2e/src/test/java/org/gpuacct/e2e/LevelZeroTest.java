package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The binding, through the probe's process and the real native path. */
class LevelZeroTest {
  @TempDir Path folder;
  private FakeHost host;
  private final Map<String, String> environment = new HashMap<>();
  @AutoClose private ProbedGpus gpus;

  @BeforeEach
  void prepare() {
    host = new FakeHost(folder);
    environment.putAll(host.environment());
    environment.put("LD_LIBRARY_PATH", FakeHost.levelZero().getParent().toString());
    environment.put("ZE_AFFINITY_MASK", "1");
    gpus = ProbedGpus.forCommand(Clocks.SYSTEM, environment);
  }

  @ParameterizedTest
  @ValueSource(strings = {".", "old"})
  void readsCardsAndTilesThroughEitherLoader(String loader) {
    environment.put("LD_LIBRARY_PATH", FakeHost.levelZero().resolveSibling(loader).toString());
    host.intelCards(0, 2).write("level-zero/load.0-0", "40 100");
    host.write("level-zero/load.1-1", "100 2048");
    host.write("level-zero/pids.0", 77);
    host.write("level-zero/quirks.1", "hot");

    List<Reading> readings = Looks.until(gpus, reading -> reading.has(Feature.UTILIZATION));

    String tiled = FakeHost.intelUuid(1);
    assertThat(readings)
        .extracting(Reading::gpu)
        .containsExactly(
            new Gpu(
                FakeHost.intelUuid(0),
                "Simulated Max",
                0,
                "/dev/dri/renderD140",
                "Intel",
                null,
                null),
            new Gpu(
                tiled + "-t0",
                "Simulated Max tile",
                1,
                "/dev/dri/renderD141",
                "Intel",
                new Gpu.Slice(0, 0.5),
                null),
            new Gpu(
                tiled + "-t1",
                "Simulated Max tile",
                1,
                "/dev/dri/renderD141",
                "Intel",
                new Gpu.Slice(1, 0.5),
                null));
    assertThat(readings)
        .extracting(
            reading -> Looks.permille(reading, Feature.UTILIZATION),
            reading -> reading.get(Feature.MEMORY_USED_BYTES),
            reading -> reading.get(Feature.TEMPERATURE_CELSIUS),
            reading -> reading.get(Feature.THROTTLING),
            Looks::processIds)
        .containsExactly(
            tuple(400L, 100L << 20, 60L, 0L, List.of(77L)),
            tuple(0L, 0L, 61L, 1L, List.of()),
            tuple(1000L, 2L << 30, 62L, 1L, List.of()));
    // Each counter has run at 300 W for as long as the clock has.
    assertThat(
            readings.stream().mapToLong(reading -> reading.get(Feature.ENERGY_MILLIJOULES)).sum())
        .isCloseTo(600 * readings.getFirst().atMs(), within(600_000L));
  }

  @Test
  void aVideoEngineIsReadApartFromThoseThatCompute() {
    host.intelCards(0).write("level-zero/load.0-0", "70 100");
    host.write("level-zero/quirks.0", "decodes");

    Reading card = Looks.until(gpus, reading -> reading.has(Feature.VIDEO_ACTIVITY)).getFirst();

    assertThat(Looks.permille(card, Feature.VIDEO_ACTIVITY)).isEqualTo(700);
    assertThat(Looks.permille(card, Feature.UTILIZATION)).isZero();
  }

  @Test
  void withoutPrivilegesUtilizationIsUnknownAndNotIdle() {
    host.intelCards(0).write("level-zero/quirks.0", "unprivileged");

    gpus.read();
    Reading card = gpus.read(ReadDepth.PER_PROCESS).getFirst();

    assertThat(
            Stream.of(
                    Feature.UTILIZATION,
                    Feature.PROCESSES,
                    Feature.MEMORY_USED_BYTES,
                    Feature.ENERGY_MILLIJOULES)
                .map(card::has))
        .containsExactly(false, false, true, true);
    assertThat(card.gpu().limitation()).contains("only to root");
  }

  @Test
  void aLostCardCostsNoOtherAndReturns() {
    host.intelCards(2, 0);
    assertThat(gpus.read()).hasSize(3);
    host.write("level-zero/quirks.0", "lost");
    assertThat(gpus.read()).extracting(reading -> reading.gpu().index()).containsExactly(1);
    assertThat(gpus.takeFaults())
        .extracting(GpuFault::text)
        .hasSize(2)
        .allMatch(text -> text.contains("the GPU is lost"));
    host.write("level-zero/quirks.0", "");
    assertThat(gpus.read()).hasSize(3);
  }
}
