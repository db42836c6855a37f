package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.agent.pause.PausableGpus;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.GpuFault;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real probe on a driver that misbehaves. The clock that moves is the one for trying again. */
@Timeout(180)
@Tag("slow")
class SickDriverTest {
  @TempDir Path folder;
  private FakeNvml driver;
  private final ManualClocks clocks = new ManualClocks(0);
  @AutoClose private ProbedGpus gpus;

  @BeforeEach
  void prepare() {
    driver = new FakeNvml(folder);
    gpus = ProbedGpus.forCommand(clocks, driver.environment());
  }

  private List<Integer> answering() {
    return gpus.read(ReadDepth.FULL).stream().map(reading -> reading.gpu().index()).toList();
  }

  private void awaitAnswering(Integer... indexes) {
    Shell.eventually(
        () -> {
          clocks.advance(30_000);
          assertThat(answering()).containsExactly(indexes);
        });
  }

  private long probeCount(Set<ProcessHandle> before) {
    return ProcessHandle.current().children().filter(child -> !before.contains(child)).count();
  }

  @Test
  void aLostGpuLeavesTheOthersTheirIdentityAndIsToldOnce() {
    driver.plugIn(0, 1, 2, 3).quirks(0, "lost");

    assertThat(gpus.read())
        .extracting(reading -> reading.gpu().uuid(), reading -> reading.gpu().index())
        .containsExactly(
            tuple(driver.uuid(1), 1), tuple(driver.uuid(2), 2), tuple(driver.uuid(3), 3));
    awaitAnswering(1, 2, 3);
    assertThat(gpus.takeFaults())
        .extracting(GpuFault::text)
        .containsExactly("NVIDIA GPU 0 cannot be read (the GPU has fallen off the bus)");
  }

  @Test
  void aGpuThatTheLibraryKeepsLostReturnsInANewProbe() {
    driver.plugIn(0, 1);
    awaitAnswering(0, 1);
    driver.quirks(0, "lost-until-init");
    awaitAnswering(1);
    driver.quirks(0, "");
    awaitAnswering(0, 1);
  }

  @Test
  void aCrashCostsOnlyTheGpuThatCausedItAndNotEvenOneLookOfTheOthers() {
    driver.plugIn(0, 1, 2, 3);
    awaitAnswering(0, 1, 2, 3);
    driver.quirks(1, "crash");
    driver.quirks(2, "crash");

    // The stand-in may take one look to notice.
    for (List<Integer> answering = List.of(); answering.size() != 2; ) {
      answering = answering();
      assertThat(answering).contains(0, 3);
    }
    assertThat(gpus.takeFaults())
        .extracting(fault -> fault.gpu().uuid(), GpuFault::text)
        .containsExactlyInAnyOrder(
            tuple(driver.uuid(1), "the GPU cannot be read (the driver's library crashes on it)"),
            tuple(driver.uuid(2), "the GPU cannot be read (the driver's library crashes on it)"));
    driver.quirks(2, "");
    awaitAnswering(0, 2, 3);
  }

  @Test
  void aHangingGpuRepeatsNoValueAndReturnsByItself() {
    driver.plugIn(0, 1);
    awaitAnswering(0, 1);
    driver.quirks(0, "hang");
    awaitAnswering(1);
    driver.quirks(0, "");
    Shell.eventually(() -> assertThat(answering()).contains(0, 1));
  }

  @Test
  void probesThatCannotBeKilledDoNotMultiply() {
    Needs.root();
    Set<ProcessHandle> before = ProcessHandle.current().children().collect(Collectors.toSet());
    driver.plugIn(0, 1, 2);
    awaitAnswering(0, 1, 2);
    try {
      driver.quirks(0, "unkillable");
      awaitAnswering(1, 2);
      assertThat(gpus.release()).isFalse();
      // One successor reads the others, and keeps away from the GPU that the first is stuck on.
      awaitAnswering(1, 2);
      driver.quirks(1, "unkillable");
      awaitAnswering(2);
      for (int i = 0; i < 3; i++) {
        assertThat(gpus.release()).isFalse();
        assertThatThrownBy(gpus::read).hasMessageContaining("stuck in the driver");
      }
      assertThat(probeCount(before)).isEqualTo(2);
    } finally {
      driver.quirks(0, "");
      driver.quirks(1, "");
    }
    Shell.eventually(() -> assertThat(gpus.release()).isTrue());
    awaitAnswering(0, 1, 2);
  }

  @Test
  void aPauseEndsByItself() throws IOException {
    driver.plugIn(0);
    Pause pause = new Pause(folder);
    GpuSource source = new PausableGpus(gpus, pause, clocks);
    assertThat(source.read()).hasSize(1);

    pause.begin(clocks.wallMs() + 60_000);
    clocks.advance(59_999);
    assertThat(source.read()).isEmpty();
    assertThat(pause.answer()).contains(Pause.Answer.RELEASED);
    assertThat(source.takeFaults())
        .extracting(GpuFault::kind)
        .containsExactly(GpuFault.Kind.PAUSED);

    clocks.advance(1);
    assertThat(source.read()).hasSize(1);
    assertThat(pause.answer()).isEmpty();
  }

  @Test
  void aDriverThatIsLoadedLaterIsFound() {
    assertThatThrownBy(gpus::read).hasMessageContaining("kernel module is not loaded");
    driver.plugIn(0);
    clocks.advance(29_000);
    assertThatThrownBy(gpus::read).isInstanceOf(Failure.class);
    clocks.advance(1_000);
    assertThat(gpus.read()).hasSize(1);
  }

  @Test
  void errorsAreToldOnceForTheGpuOrSliceThatTheyHit() {
    driver.plugIn(0, 1).slice(1, 3, 3);
    driver.write("ecc.0", "5");
    gpus.read(ReadDepth.FULL);
    driver.write("xids.1", "31 2\n79 -1\n");
    driver.write("ecc.0", "7");
    driver.quirks(0, "hot");

    List<GpuFault> faults = new ArrayList<>();
    Shell.eventually(
        () -> {
          gpus.read(ReadDepth.FULL);
          faults.addAll(gpus.takeFaults());
          assertThat(faults).anyMatch(fault -> fault.kind() == GpuFault.Kind.THROTTLED);
        });
    gpus.read(ReadDepth.FULL);
    faults.addAll(gpus.takeFaults());

    assertThat(faults)
        .extracting(
            fault -> fault.gpu().uuid(), GpuFault::kind, GpuFault::code, GpuFault::isHardware)
        .containsExactlyInAnyOrder(
            tuple(driver.uuid(0), GpuFault.Kind.ECC, null, true),
            tuple(driver.uuid(0), GpuFault.Kind.THROTTLED, null, true),
            tuple(driver.sliceUuid(1, 2, 3), GpuFault.Kind.XID, 31L, false),
            tuple(driver.sliceUuid(1, 1, 3), GpuFault.Kind.XID, 79L, true),
            tuple(driver.sliceUuid(1, 2, 3), GpuFault.Kind.XID, 79L, true));
  }
}
