package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The binding, through the probe's process and the real native path. */
class NvmlTest {
  private static final long OWN = ProcessHandle.current().pid();

  @TempDir Path folder;
  private FakeNvml driver;
  private final Map<String, String> environment = new HashMap<>();
  @AutoClose private ProbedGpus gpus;

  @BeforeEach
  void prepare() {
    driver = new FakeNvml(folder);
    environment.putAll(driver.environment());
    environment.putAll(new FakeHost(folder).environment());
    gpus = ProbedGpus.forCommand(Clocks.SYSTEM, environment);
  }

  private void loadSlice(int instance, int percent, int memoryMib) {
    driver.write("load.0-" + instance, "0 1 0 %d 0 100 %d %1$d".formatted(memoryMib, percent));
  }

  @Test
  void readsEveryFigureOfEveryGpu() {
    driver.plugIn(2, 0).load(2, 1000, 1000, 4096);

    List<Reading> readings = gpus.read();

    assertThat(readings)
        .extracting(Reading::gpu)
        .containsExactly(
            new Gpu(driver.uuid(2), "Simulated H100", 0, "/dev/nvidia2", "NVIDIA", null, null),
            new Gpu(driver.uuid(0), "Simulated H100", 1, "/dev/nvidia0", "NVIDIA", null, null));
    Reading busy = readings.getFirst();
    assertThat(busy.windows(Feature.UTILIZATION))
        .hasSize(71)
        .allMatch(window -> window.value() == 1000 && window.endMs() - window.startMs() == 167);
    assertThat(busy.windows(Feature.MEMORY_BANDWIDTH))
        .hasSize(71)
        .allMatch(window -> window.value() == 500);
    assertThat(
            Stream.of(
                    Feature.MEMORY_USED_BYTES,
                    Feature.MEMORY_TOTAL_BYTES,
                    Feature.POWER_MILLIWATTS,
                    Feature.TEMPERATURE_CELSIUS)
                .map(busy::get))
        .containsExactly(4L << 30, 80L << 30, 360_000L, 42L);
    assertThat(busy.get(Feature.ENERGY_MILLIJOULES)).isGreaterThan(300 * 60_000L);
    assertThat(readings.getLast().windows(Feature.UTILIZATION))
        .hasSize(71)
        .allMatch(window -> window.value() == 0);

    Reading counted = Looks.until(gpus, reading -> reading.has(Feature.SM_ACTIVITY)).getFirst();
    assertThat(Looks.permille(counted, Feature.SM_ACTIVITY)).isEqualTo(800);
    assertThat(Looks.permille(counted, Feature.TENSOR_ACTIVITY)).isEqualTo(400);
    assertThat(counted.get(Feature.reading(Metric.SM_CLOCK_MEGAHERTZ))).isEqualTo(1485);
    assertThat(
            Stream.of(
                    Metric.PEAK_FLOPS_PERMILLE,
                    Metric.OCCUPANCY_PERMILLE,
                    Metric.DRAM_PERMILLE,
                    Metric.FP64_PERMILLE,
                    Metric.FP32_PERMILLE,
                    Metric.FP16_PERMILLE,
                    Metric.PCIE_IN_MIBPS,
                    Metric.PCIE_OUT_MIBPS,
                    Metric.LINK_IN_MIBPS,
                    Metric.LINK_OUT_MIBPS)
                .map(metric -> counted.windows(Feature.reading(metric)).getFirst().value()))
        .containsExactly(300L, 300L, 500L, 10L, 100L, 20L, 300L, 100L, 3000L, 2000L);
  }

  @Test
  void aCardWithoutGpmTellsItsLinksTrafficByItsCounters() {
    driver.plugIn(0).load(0, 1000, 1000, 4096);
    driver.quirks(0, "no-gpm");
    Feature in = Feature.reading(Metric.LINK_IN_MIBPS);

    Shell.eventually(
        () -> {
          Reading card = gpus.read(ReadDepth.FULL).getFirst();
          assertThat(card.windows(in))
              .singleElement()
              .matches(window -> Math.abs(window.value() - 3000) < 100);
          assertThat(card.windows(Feature.reading(Metric.LINK_OUT_MIBPS)).getFirst().value())
              .isBetween(1900L, 2100L);
          assertThat(card.has(Feature.reading(Metric.PEAK_FLOPS_PERMILLE))).isFalse();
        });
  }

  @Test
  void anOldDriverGivesWhatItHas() {
    environment.put("LD_LIBRARY_PATH", FakeNvml.library().resolveSibling("old").toString());
    driver.plugIn(0).load(0, 1000, 1000, 1024);
    driver.quirks(0, "no-ring no-energy hot");

    Reading reading = gpus.read(ReadDepth.PER_PROCESS).getFirst();

    assertThat(reading.windows(Feature.UTILIZATION)).isEmpty();
    assertThat(
            Stream.of(
                    Feature.UTILIZATION,
                    Feature.ENERGY_MILLIJOULES,
                    Feature.MEMORY_USED_BYTES,
                    Feature.TEMPERATURE_CELSIUS,
                    Feature.THROTTLING)
                .map(reading::get))
        .containsExactly(1000L, null, 1536L << 20, 50L, 1L);
    assertThat(reading.gap(Feature.XID_EVENTS)).contains("the driver is too old for it");
  }

  @Test
  void withUnifiedMemoryTheProcessesAreAddedUp() {
    driver.plugIn(0).quirks(0, "unified");
    driver.write("work.0", "1 0 0 0 100\n" + OWN + " 0 0 0 20\n");

    Reading reading = gpus.read().getFirst();

    assertThat(reading.get(Feature.MEMORY_USED_BYTES)).isEqualTo(120L << 20);
    assertThat(reading.get(Feature.MEMORY_TOTAL_BYTES)).isNull();
  }

  @Test
  void impossibleValuesAreDroppedInsteadOfClamped() {
    driver.plugIn(0).quirks(0, "nonsense");

    Reading reading = gpus.read().getFirst();

    assertThat(reading.windows(Feature.UTILIZATION))
        .extracting(Window::value)
        .containsOnly(500L, Window.IMPOSSIBLE);
    assertThat(
            Stream.of(
                    Feature.MEMORY_USED_BYTES,
                    Feature.POWER_MILLIWATTS,
                    Feature.TEMPERATURE_CELSIUS)
                .map(reading::get))
        .containsOnlyNulls();
  }

  @Test
  void processesAreListedOnlyWhenAskedAndNeverScrambled() {
    driver.plugIn(0, 1).load(0, 1000, 0, 7);
    long parent = ProcessHandle.current().parent().orElseThrow().pid();
    driver.write("pids.0", "1 " + OWN + " " + parent);
    driver.write("pids.1", "1 " + OWN);
    driver.quirks(1, "garbled");

    List<Reading> readings = gpus.read(ReadDepth.FULL);

    assertThat(readings.getFirst().processes())
        .containsExactly(
            new GpuProcess(1, 7L << 20, 0),
            new GpuProcess(OWN, 7L << 20, 0),
            new GpuProcess(parent, 7L << 20, 0));
    assertThat(readings.getLast().processes()).isNull();
    assertThat(gpus.read().getFirst().processes()).isNull();
  }

  @Test
  void underMpsTheClientsHaveTheMemoryAndNobodyIsCreditedWithTheWork() {
    driver.plugIn(0).quirks(0, "mps");
    driver.write("work.0", OWN + " 0 9999999999999 30 20\n");

    assertThat(gpus.read(ReadDepth.PER_PROCESS).getFirst().processes())
        .contains(new GpuProcess(OWN, 20L << 20, 0))
        .allMatch(process -> process.work() == 0);
  }

  @Test
  void eachSliceIsAGpuWithItsOwnFiguresAndItsShareOfThePower() {
    driver.plugIn(0).slice(0, 4, 3);
    loadSlice(1, 100, 30 << 10);
    loadSlice(2, 0, 2 << 10);
    driver.write("pids.0-2", String.valueOf(OWN));
    driver.write(
        "proc/driver/nvidia-caps/mig-minors",
        "config 1\ngpu0/gi1/access 12\ngpu0/gi1/ci0/access 13\ngpu0/gi2/access 21\ngpu0/gi2/ci0/access 22\n");

    List<Reading> slices = Looks.until(gpus, reading -> reading.has(Feature.UTILIZATION));

    assertThat(slices)
        .extracting(Reading::gpu)
        .containsExactly(
            new Gpu(
                driver.sliceUuid(0, 1, 4),
                "Simulated H100 MIG 4g.40gb",
                0,
                "/dev/nvidia-caps/nvidia-cap13",
                "NVIDIA",
                new Gpu.Slice(0, 4 / 7.0),
                null),
            new Gpu(
                driver.sliceUuid(0, 2, 3),
                "Simulated H100 MIG 3g.40gb",
                0,
                "/dev/nvidia-caps/nvidia-cap22",
                "NVIDIA",
                new Gpu.Slice(2, 3 / 7.0),
                null));
    assertThat(slices)
        .extracting(
            slice -> Looks.permille(slice, Feature.UTILIZATION),
            slice -> slice.get(Feature.MEMORY_USED_BYTES),
            Looks::processIds)
        .containsExactly(tuple(1000L, 30L << 30, List.of()), tuple(0L, 2L << 30, List.of(OWN)));
    assertThat(slices).allMatch(Reading::hasPowerOfCard);
    assertThat(slices.stream().mapToLong(slice -> slice.get(Feature.POWER_MILLIWATTS)).sum())
        .isBetween(231_420L, 231_429L);
  }

  @Test
  void slicesComeAndGoWhileTheProbeRuns() throws IOException {
    driver.plugIn(0);
    Looks.until(gpus, reading -> reading.gpu().slice() == null);
    driver.slice(0, 7);
    Looks.until(gpus, reading -> reading.gpu().uuid().equals(driver.sliceUuid(0, 1, 7)));
    driver.slice(0, 1, 1, 1);
    assertThat(
            Looks.until(
                gpus,
                reading -> reading.gpu().share() == 1 / 7.0 && reading.has(Feature.UTILIZATION)))
        .hasSize(3);
    Files.delete(folder.resolve("slices.0"));
    Looks.until(
        gpus,
        reading -> reading.gpu().uuid().equals(driver.uuid(0)) && reading.has(Feature.UTILIZATION));
  }

  @Test
  void slicesThatShareTheirCountersGetNoUtilization() {
    driver.plugIn(0).write("slices.0", "MIG-a 1 0 4 2\nMIG-b 1 1 4 2\n");

    assertThat(gpus.read())
        .extracting(Reading::gpu)
        .hasSize(2)
        .allMatch(gpu -> gpu.share() == 2 / 7.0 && gpu.limitation().contains("other slices share"));
  }

  @Test
  void withoutGpmASlicesUtilizationIsUnknownWithTheReason() {
    driver.plugIn(0).slice(0, 3);
    driver.quirks(0, "no-gpm");
    loadSlice(1, 100, 1024);

    gpus.read(ReadDepth.FULL);
    Reading slice = gpus.read(ReadDepth.FULL).getFirst();

    assertThat(slice.has(Feature.UTILIZATION)).isFalse();
    assertThat(slice.gpu().limitation()).contains("agent.dcgm_exporter");
    assertThat(slice.get(Feature.MEMORY_USED_BYTES)).isEqualTo(1L << 30);
  }

  @Test
  void theSitesExporterFillsThatInForAsLongAsItAnswers() throws IOException {
    driver.plugIn(0).slice(0, 3, 2, 1);
    driver.quirks(0, "no-gpm");
    String line =
        "DCGM_FI_PROF_%s{gpu=\"0\",UUID=\""
            + driver.uuid(0)
            + "\",modelName=\"A100, {80}\",GPU_I_PROFILE=\"3g.40gb\",GPU_I_ID=\"%d\",hostname=\"n\"} %s\n";
    String scrape =
        "# TYPE x gauge\n"
            + line.formatted("GR_ENGINE_ACTIVE", 1, "0.731000")
            + line.formatted("PIPE_TENSOR_ACTIVE", 1, "2.5e-01")
            + line.formatted("GR_ENGINE_ACTIVE", 2, "9223372036854775794.000000");
    HttpServer exporter =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    exporter.createContext(
        "/metrics",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(scrape.getBytes(UTF_8));
          exchange.close();
        });
    exporter.start();
    environment.putAll(
        Vendors.exporter("http://127.0.0.1:" + exporter.getAddress().getPort() + "/metrics"));
    try {
      List<Reading> slices =
          Looks.until(
              gpus,
              reading -> reading.gpu().slice().number() > 0 || reading.has(Feature.UTILIZATION));
      assertThat(Looks.permille(slices.getFirst(), Feature.UTILIZATION)).isEqualTo(731);
      assertThat(Looks.permille(slices.getFirst(), Feature.TENSOR_ACTIVITY)).isEqualTo(250);
      assertThat(slices.subList(1, 3)).noneMatch(slice -> slice.has(Feature.UTILIZATION));
    } finally {
      exporter.stop(0);
    }
    Looks.until(
        gpus, reading -> reading.gap(Feature.UTILIZATION).orElse("").contains("cannot be read"));
  }

  /** The stand-in answers to whatever the header declares, which a driver need not export. */
  @ParameterizedTest
  @ValueSource(strings = {"590.48.01.txt", "610.57.04.txt"})
  void realDriversExportEveryFunctionThatIsCalled(String symbols) throws IOException {
    Set<String> exported =
        Set.copyOf(
            List.of(
                Shell.read(Needs.recordings().resolve("nvml-symbols/" + symbols))
                    .split("\\s+", -1)));
    List<String> called =
        Disk.list(Needs.CHECKOUT.resolve("gpus/src/main/java/org/gpuacct/gpus/nvidia")).stream()
            .flatMap(file -> Pattern.compile("\"(nvml\\w+)\"").matcher(Shell.read(file)).results())
            .map(name -> name.group(1))
            .toList();

    assertThat(called).hasSizeGreaterThan(30).isSubsetOf(exported);
  }

  @Test
  void workOnAVideoEngineIsReadOnCardsAndSlices() {
    driver.plugIn(0, 1).slice(0, 7);
    loadSlice(1, 100, 1);
    driver.load(1, 1000, 1000, 1);
    driver.quirks(0, "decodes");
    driver.quirks(1, "decodes");

    assertThat(
            Looks.until(
                gpus,
                reading ->
                    !reading.windows(Feature.VIDEO_ACTIVITY).isEmpty()
                        && !reading.windows(Feature.UTILIZATION).isEmpty()))
        .extracting(
            reading -> Looks.permille(reading, Feature.UTILIZATION),
            reading -> Looks.permille(reading, Feature.VIDEO_ACTIVITY))
        .containsExactly(tuple(0L, 1000L), tuple(0L, 1000L));
  }

  @ParameterizedTest
  @CsvSource({"., newest", "., newest decodes", "old, decodes"})
  void eachProcessHasTheWorkOfItsBusiestEngine(String library, String quirks) {
    environment.put("LD_LIBRARY_PATH", FakeNvml.library().resolveSibling(library).toString());
    driver.plugIn(0).quirks(0, quirks);
    driver.write("work.0", OWN + " 0 9999999999999 30 20\n");

    assertThat(gpus.read(ReadDepth.PER_PROCESS).getFirst().processes())
        .containsExactly(new GpuProcess(OWN, 20L << 20, 30));
  }

  @Test
  void aProcessThatOnlyDrawsIsListedButNotTheDesktop() throws IOException {
    Process desktop =
        new ProcessBuilder(
                Files.createSymbolicLink(folder.resolve("Xorg"), Path.of("/bin/sh")).toString())
            .start();
    try {
      driver.plugIn(0).write("draws.0", desktop.pid() + " " + OWN);

      assertThat(Looks.processIds(gpus.read(ReadDepth.FULL).getFirst())).containsExactly(OWN);
    } finally {
      desktop.destroy();
    }
  }

  @Test
  void filesThatLinuxCachesInACardsMemoryAreNotItsUse() {
    driver.plugIn(0).load(0, 1000, 0, 50 << 10);
    driver.quirks(0, "numa");
    driver.write(
        "sys/devices/system/node/node1/meminfo",
        "Node 1 MemUsed:        52428800 kB\nNode 1 FilePages:      41943040 kB\n");

    assertThat(gpus.read().getFirst().get(Feature.MEMORY_USED_BYTES)).isEqualTo(10L << 30);
    driver.write("sys/devices/system/node/node1/cpulist", "0-71\n");
    assertThat(gpus.read().getFirst().get(Feature.MEMORY_USED_BYTES))
        .as("on a node of the host's")
        .isEqualTo(50L << 30);
  }

  @Test
  void anXidIsThatOfTheCardThatItNamesAndSomeAreThePrograms() {
    driver.plugIn(0, 1);
    gpus.read();
    driver.write("xids.1", "79 -2\n68 -1\n109 -1\n");

    assertThat(gpus.read().getLast().xids())
        .extracting(Reading.Xid::code, Reading.Xid::isHardware)
        .containsExactly(tuple(68L, false), tuple(109L, false));
  }

  @Test
  void newSlicesAreSeenThoughTheLibraryKeepsTheOldOnes() {
    driver.plugIn(0).slice(0, 7);
    driver.quirks(0, "cached-slices");
    driver.write("proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0/access", "");
    assertThat(gpus.read(ReadDepth.FULL)).hasSize(1);

    driver.slice(0, 4, 3);
    driver.write("proc/driver/nvidia/capabilities/gpu0/mig/gi2/ci0/access", "");

    assertThat(gpus.read(ReadDepth.FULL))
        .extracting(reading -> reading.gpu().uuid())
        .containsExactly(driver.sliceUuid(0, 1, 4), driver.sliceUuid(0, 2, 3));
    assertThat(gpus.takeFaults()).isEmpty();
  }
}
