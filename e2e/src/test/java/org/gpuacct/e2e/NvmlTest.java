package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.host.ManualClocks;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The binding, through the probe's process and the real native path. */
class NvmlTest {
  @TempDir Path folder;
  private FakeNvml driver;
  private final ManualClocks clocks = new ManualClocks(0);
  @AutoClose private ProbedGpus gpus;

  @BeforeEach
  void prepare() {
    driver = new FakeNvml(folder);
    gpus = new ProbedGpus(clocks, driver.environment());
  }

  @Test
  void readsEveryFigureOfEveryGpu() {
    driver.plugIn(2, 0).load(2, 1000, 1000, 4096);

    List<Reading> readings = gpus.read();

    assertThat(readings)
        .extracting(Reading::gpu)
        .containsExactly(
            new Gpu(driver.uuid(2), "Simulated H100", 0, "/dev/nvidia2"),
            new Gpu(driver.uuid(0), "Simulated H100", 1, "/dev/nvidia0"));
    Reading busy = readings.getFirst();
    assertThat(busy.utilization().ring())
        .hasSize(71)
        .allMatch(window -> window.value() == 1000 && window.endMs() - window.startMs() == 167);
    assertThat(busy.bandwidth().ring()).hasSize(71).allMatch(window -> window.value() == 500);
    assertThat(busy.memoryUsedBytes()).isEqualTo(4L << 30);
    assertThat(busy.memoryTotalBytes()).isEqualTo(80L << 30);
    assertThat(busy.powerMilliwatts()).isEqualTo(360_000);
    assertThat(busy.energyMillijoules()).isGreaterThan(300 * 60_000L);
    assertThat(busy.temperatureCelsius()).isEqualTo(42);
    assertThat(readings.getLast().utilization().ring())
        .hasSize(71)
        .allMatch(window -> window.value() == 0);
  }

  @Test
  void fallsBackOnWhatAnOldDriverHas() {
    driver.plugIn(0).load(0, 1000, 1000, 1024);
    driver.quirks(0, "old no-ring no-energy");

    Reading reading = gpus.read().getFirst();

    assertThat(reading.utilization()).isEqualTo(new Reading.Activity(List.of(), 1000L));
    assertThat(reading.energyMillijoules()).isNull();
    assertThat(reading.memoryUsedBytes()).isEqualTo(1536L << 20);
    assertThat(reading.temperatureCelsius()).isEqualTo(50);
  }

  @Test
  void marksImpossibleValuesInsteadOfClampingThem() {
    driver.plugIn(0).quirks(0, "nonsense");

    assertThat(gpus.read().getFirst().utilization().ring())
        .extracting(Window::value)
        .containsOnly(500L, Window.IMPOSSIBLE);
  }

  @Test
  void aLostGpuLeavesTheOthersTheirIdentity() {
    driver.plugIn(0, 1, 2, 3).quirks(0, "lost");

    assertThat(gpus.read())
        .extracting(reading -> reading.gpu().uuid(), reading -> reading.gpu().index())
        .containsExactly(
            tuple(driver.uuid(1), 1), tuple(driver.uuid(2), 2), tuple(driver.uuid(3), 3));
  }

  @Test
  void aCrashingDriverIsTriedAgainAfterThirtySeconds() {
    driver.plugIn(0).quirks(0, "crash");
    assertThatThrownBy(gpus::read).isInstanceOf(Failure.class).hasMessageContaining("ended");
    driver.quirks(0, "");

    clocks.advance(29_000);
    assertThatThrownBy(gpus::read).isInstanceOf(Failure.class);
    clocks.advance(1_000);
    assertThat(gpus.read()).hasSize(1);
  }

  @Test
  void aDriverThatIsLoadedLaterIsFound() {
    assertThatThrownBy(gpus::read).hasMessageContaining("kernel module is not loaded");
    driver.plugIn(0);
    clocks.advance(30_000);

    assertThat(gpus.read()).hasSize(1);
  }

  @Test
  void listsProcessesOnlyWhenAsked() {
    driver.plugIn(0, 1);
    List<Long> ids =
        List.of(
            1L,
            ProcessHandle.current().pid(),
            ProcessHandle.current().parent().orElseThrow().pid());
    Shell.write(
        folder.resolve("pids.0"),
        ids.stream().map(String::valueOf).collect(Collectors.joining(" ")));

    assertThat(gpus.read(true)).extracting(Reading::processIds).containsExactly(ids, List.of());
    assertThat(gpus.read().getFirst().processIds()).isNull();
  }
}
