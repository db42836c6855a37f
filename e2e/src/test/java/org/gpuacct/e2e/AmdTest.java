package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The driver's files, through a real probe: other people's recorded trees, and made-up ones. */
class AmdTest {
  private static final List<Feature> FIGURES =
      List.of(
          Feature.UTILIZATION,
          Feature.MEMORY_USED_BYTES,
          Feature.MEMORY_TOTAL_BYTES,
          Feature.POWER_MILLIWATTS,
          Feature.POWER_LIMIT_MILLIWATTS,
          Feature.TEMPERATURE_CELSIUS);

  @TempDir Path folder;
  private FakeHost host;
  @AutoClose private ProbedGpus gpus;

  @BeforeEach
  void prepare() {
    host = new FakeHost(folder);
    gpus = ProbedGpus.forCommand(Clocks.SYSTEM, host.environment());
  }

  /** Unpacks what lies below a folder of a recording, into this test's own. */
  private void unpack(String recording, String below, String target) throws IOException {
    try (ZipFile zip =
        new ZipFile(Needs.recordings().resolve("amd/" + recording + ".zip").toFile())) {
      for (ZipEntry entry : zip.stream().filter(one -> !one.isDirectory()).toList()) {
        Path file = folder.resolve(target).resolve(entry.getName().replaceFirst(below, ""));
        Files.createDirectories(file.getParent());
        Files.copy(zip.getInputStream(entry), file);
      }
    }
  }

  private void unpackTopology(String recording) throws IOException {
    unpack("kfd-topology-" + recording, "^(topology/)?", "sys/class/kfd/kfd/topology");
  }

  @ParameterizedTest
  @CsvSource({
    "rx6900xt, GPU-946d7e1ef9b172dd, 30, 668274688, 17163091968, 36000, 289000, 56",
    "rx7800xt, AMD-0000-03-00-0, 20, , , 32000, 236000, 24",
    "strixpoint, AMD-0000-c1-00-0, 30, 4461391872, 16977874944, 9087, , 38"
  })
  void readsRealCards(ArgumentsAccessor row) throws IOException {
    unpack("sysfs-" + row.getString(0), "^", "sys/class/drm");

    List<Reading> readings = gpus.read(ReadDepth.FULL);

    assertThat(readings)
        .extracting(reading -> reading.gpu().uuid())
        .containsExactly(row.getString(1));
    Reading card = readings.getFirst();
    assertThat(FIGURES.stream().map(card::get))
        .containsExactlyElementsOf(IntStream.range(2, 8).mapToObj(row::getLong).toList());
    // One's counter stays at 0, and the other's has 270 J after nine minutes at 36 W.
    assertThat(card.has(Feature.ENERGY_MILLIJOULES)).isFalse();
    assertThat(card.identity().isIntegrated()).isEqualTo(row.getString(0).equals("strixpoint"));
  }

  @Test
  void cardsAreNumberedAsRocmDoesAndNotByTheirBus() throws IOException {
    unpackTopology("mi210");
    host.amdCard(0, FakeHost.MI210, 0x03, 40)
        .amdCard(1, FakeHost.MI210, 0x63, 40)
        .amdCard(2, FakeHost.MI210, 0xa3, 40);

    assertThat(gpus.read())
        .extracting(
            reading -> reading.gpu().uuid(),
            reading -> reading.gpu().deviceFile(),
            reading -> reading.identity().aliases().get(2))
        .containsExactly(
            tuple(
                "GPU-" + Long.toHexString(1801979520617338022L),
                "/dev/dri/renderD128",
                "ROCR_VISIBLE_DEVICES=0"),
            tuple(
                "GPU-" + new BigInteger("10645161697164847644").toString(16),
                "/dev/dri/renderD130",
                "ROCR_VISIBLE_DEVICES=2"),
            tuple(
                "GPU-" + new BigInteger("14073402507705256557").toString(16),
                "/dev/dri/renderD135",
                "ROCR_VISIBLE_DEVICES=7"));
  }

  @ParameterizedTest
  @CsvSource({"mi300-cpx, 39, 8, 136", "mi308, 164, 4, 144"})
  void realPartitionsCountTheirCardsPowerOnce(String recording, int bus, int count, int firstMinor)
      throws IOException {
    unpackTopology(recording);
    host.amdCard(1, FakeHost.MI300X, bus, 600).amdLoad(1, 90, 1000);

    List<Reading> partitions = gpus.read();

    assertThat(partitions)
        .extracting(reading -> reading.gpu().deviceFile())
        .containsExactlyElementsOf(
            IntStream.range(0, count)
                .mapToObj(i -> "/dev/dri/renderD" + (firstMinor + i))
                .toList());
    assertThat(partitions).extracting(reading -> reading.gpu().uuid()).doesNotHaveDuplicates();
    assertThat(
            partitions.stream().mapToLong(reading -> reading.get(Feature.POWER_MILLIWATTS)).sum())
        .isEqualTo(600_000);
    assertThat(partitions.stream().mapToDouble(reading -> reading.gpu().share()).sum())
        .isEqualTo(1);
    // The card's own figure says nothing of any one of them.
    assertThat(partitions)
        .allMatch(
            reading -> !reading.has(Feature.UTILIZATION) && reading.gpu().limitation() != null);
  }

  @Test
  void aPartitionHasTheMemoryOfItsOwnProcesses() throws IOException {
    unpackTopology("mi308");
    host.amdCard(1, FakeHost.MI300X, 0x0a, 600);
    host.write("sys/class/kfd/kfd/proc/77/vram_24248", 0);
    host.write("sys/class/kfd/kfd/proc/77/vram_41657", 5000);
    host.write("sys/class/kfd/kfd/proc/78/vram_41657", 600);

    assertThat(gpus.read().subList(0, 2))
        .extracting(
            Looks::processIds,
            reading -> reading.get(Feature.MEMORY_USED_BYTES),
            reading -> reading.get(Feature.MEMORY_TOTAL_BYTES))
        .containsExactly(
            tuple(List.of(), 0L, 48L << 30), tuple(List.of(77L, 78L), 5600L, 48L << 30));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9})
  void theFirmwaresSumsGiveTheMeanBetweenTwoLooks(int revision) throws IOException {
    host.amdCard(0, FakeHost.MI210, 3, 40).amdLoad(0, 100, 0).kfdNode(1, 3, 0, 128);
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 1_000, 0, 10));
    gpus.read();
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 11_000, 70, 10));

    Reading card = gpus.read().getFirst();

    assertThat(Looks.permille(card, Feature.UTILIZATION)).isEqualTo(100);
    assertThat(card.get(Feature.VIDEO_ACTIVITY)).isEqualTo(700);
    assertThat(card.get(Feature.ENERGY_MILLIJOULES)).isEqualTo(5000);

    host.setMetrics(0, FakeHost.gpuMetrics(revision, 22_000, 0, 5));
    assertThat(gpus.read().getFirst().windows(Feature.UTILIZATION))
        .as("a sum that stands still under load")
        .isEmpty();
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 23_000, 0, 1));
    assertThat(gpus.read().getFirst().windows(Feature.UTILIZATION))
        .as("a sum that wrapped")
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 5, 6, 7, 8, 9})
  void theTableGivesTheClockAndTheLinksTraffic(int revision) throws IOException {
    host.amdCard(0, FakeHost.MI210, 3, 40).amdLoad(0, 100, 0).kfdNode(1, 3, 0, 128);
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 1_000, 0, 10));
    gpus.read(ReadDepth.FULL);
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 1_500, 0, 10));
    Reading card = gpus.read(ReadDepth.FULL).getFirst();

    assertThat(card.get(Feature.reading(Metric.SM_CLOCK_MEGAHERTZ))).isEqualTo(1700);
    assertThat(
            Stream.of(Metric.LINK_IN_MIBPS, Metric.LINK_OUT_MIBPS)
                .flatMap(metric -> card.windows(Feature.reading(metric)).stream())
                .map(
                    window ->
                        Math.round(window.value() * (window.endMs() - window.startMs()) / 1e5)))
        .as("hundreds of MiB")
        .isEqualTo(revision == 3 ? List.of() : List.of(10L, 5L));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1024})
  void aSumOnAnotherScaleGivesWayToThePresentPercentage(int summedPct) throws IOException {
    host.amdCard(0, FakeHost.MI210, 3, 40).amdLoad(0, 100, 0);
    for (int cycles = 1_000; cycles < 4_000; cycles += 1_000) {
      host.setMetrics(0, FakeHost.gpuMetrics(3, cycles, 0, summedPct));
      gpus.read();
    }
    host.setMetrics(0, FakeHost.gpuMetrics(3, 4_000, 0, summedPct));

    Reading card = gpus.read().getFirst();

    assertThat(card.windows(Feature.UTILIZATION)).isEmpty();
    assertThat(card.get(Feature.UTILIZATION)).isEqualTo(1000);
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 7, 8, 9})
  void eachOfEightPartitionsHasItsOwnFigures(int revision) throws IOException {
    unpackTopology("mi300-cpx");
    host.amdCard(1, FakeHost.MI300X, 39, 600)
        .write("sys/class/drm/card1/device/current_compute_partition", "CPX");
    int[] percents = {100, 90, 80, 70, 60, 50, 40, 0};
    host.setMetrics(1, FakeHost.gpuMetrics(revision, 1_000, 0, percents));
    gpus.read();
    host.setMetrics(1, FakeHost.gpuMetrics(revision, 6_000, 30, percents));

    List<Reading> partitions = gpus.read();

    List<Long> permilles = IntStream.of(percents).mapToObj(percent -> 10L * percent).toList();
    assertThat(partitions).map(one -> one.get(Feature.UTILIZATION)).isEqualTo(permilles);
    assertThat(partitions.subList(0, 7))
        .map(one -> Looks.permille(one, Feature.UTILIZATION))
        .isEqualTo(permilles.subList(0, 7));
    assertThat(partitions.getFirst().get(Feature.VIDEO_ACTIVITY)).isZero();
    assertThat(partitions.getLast().get(Feature.VIDEO_ACTIVITY)).isEqualTo(300);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 9})
  void aTableOfAnotherSizeThanItsVersionsIsNotRead(int revision) throws IOException {
    host.amdCard(0, FakeHost.MI300X, 5, 600).kfdNode(1, 5, 0, 128).kfdNode(2, 5, 1, 129);
    byte[] table = FakeHost.gpuMetrics(revision, 1_000, 0, 100, 100);
    ByteBuffer longer =
        ByteBuffer.wrap(Arrays.copyOf(table, table.length + 8)).order(ByteOrder.LITTLE_ENDIAN);
    host.setMetrics(0, longer.putShort(0, (short) longer.capacity()).array());

    assertThat(gpus.read())
        .hasSize(2)
        .allSatisfy(
            partition -> {
              assertThat(partition.has(Feature.UTILIZATION)).isFalse();
              assertThat(partition.gpu().limitation())
                  .endsWith("1." + revision + " with " + longer.capacity() + " bytes");
            });
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 9})
  void aCardMayBeCutAnew(int revision) throws IOException {
    host.amdCard(0, FakeHost.MI300X, 5, 600).kfdNode(1, 5, 0, 128);
    host.write("sys/class/drm/card0/device/current_compute_partition", "SPX");
    host.setMetrics(0, FakeHost.gpuMetrics(revision, 1_000, 0, 90, 0));
    assertThat(gpus.read()).extracting(reading -> reading.gpu().slice()).containsOnlyNulls();

    host.kfdNode(2, 5, 1, 129).write("sys/class/drm/card0/device/current_compute_partition", "DPX");

    assertThat(gpus.read(ReadDepth.FULL))
        .extracting(reading -> reading.gpu().slice(), reading -> reading.get(Feature.UTILIZATION))
        .containsExactly(tuple(new Gpu.Slice(0, 0.5), 900L), tuple(new Gpu.Slice(1, 0.5), 0L));
  }

  @Test
  void anMi300aHasTheMemoryOfItsProcesses() throws IOException {
    host.amdCard(0, "74A0", 5, 300).kfdNode(1, 5, 0, 128);
    Files.delete(host.device(0).resolve("mem_info_vram_total"));
    Files.delete(host.device(0).resolve("mem_info_vram_used"));
    host.write(
        "sys/class/kfd/kfd/topology/nodes/1/mem_banks/0/properties",
        "size_in_bytes " + (96L << 30));
    host.write("sys/class/kfd/kfd/proc/77/vram_1001", 5L << 30);

    assertThat(gpus.read())
        .extracting(
            card -> card.get(Feature.MEMORY_USED_BYTES),
            card -> card.get(Feature.MEMORY_TOTAL_BYTES))
        .containsExactly(tuple(5L << 30, 96L << 30));
  }

  @Test
  void theTwoDiesOfACardShareItsPower() {
    host.amdCard(0, FakeHost.MI250X, 0xc1, 400)
        .amdCard(1, FakeHost.MI250X, 0xc6, 0)
        .amdLoad(1, 100, 1);
    host.amdCard(2, FakeHost.MI250X, 0xc9, 90).amdCard(3, FakeHost.MI250X, 0xce, 0);

    assertThat(gpus.read())
        .allMatch(Reading::hasPowerOfCard)
        .extracting(
            reading -> reading.get(Feature.POWER_MILLIWATTS),
            reading -> reading.get(Feature.UTILIZATION))
        .containsExactly(
            tuple(200_000L, 0L), tuple(200_000L, 1000L), tuple(45_000L, 0L), tuple(45_000L, 0L));
  }

  @Test
  void aCardThatSleepsIsIdleAndOneThatIsGoneCostsNoOther() throws IOException {
    host.amdCard(0, FakeHost.MI210, 3, 40)
        .amdCard(1, FakeHost.MI210, 4, 40)
        .amdLoad(1, 255, 0)
        .amdCard(2, FakeHost.MI210, 5, 40);
    host.write("sys/class/drm/card0/device/power/runtime_status", "suspended");
    Files.delete(host.device(0).resolve("gpu_busy_percent"));
    gpus.read();
    Files.move(host.device(2), folder.resolve("gone"));

    assertThat(gpus.read())
        .extracting(reading -> reading.get(Feature.UTILIZATION))
        .containsExactly(0L, Window.IMPOSSIBLE);

    Files.move(folder.resolve("gone"), host.device(2));
    assertThat(gpus.read()).hasSize(3);
  }
}
