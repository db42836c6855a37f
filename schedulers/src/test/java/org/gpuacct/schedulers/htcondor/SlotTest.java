package org.gpuacct.schedulers.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.gpuacct.model.Portion;
import org.junit.jupiter.api.Test;

class SlotTest {
  private static Slot slot(String assigned, int total) {
    return new Slot(
        Map.of(
            "AssignedGPUs",
            assigned,
            "DetectedGPUs",
            "GPU-a, GPU-b, GPU-a, GPU-b,GPU-a, GPU-b",
            "TotalGPUs",
            String.valueOf(total)));
  }

  @Test
  void aRepeatedGpuIsSharedByHowOftenItIsListed() {
    assertThat(slot("GPU-a,GPU-b,GPU-a", 6).gpus().stream().map(Slot::portion))
        .containsExactly(new Portion(2.0 / 3, 0, 2), new Portion(1.0 / 3, 0, 1));
  }

  /** As a real 23.9.6 does. */
  @Test
  void aStartdThatListsRepeatsAndCountsThemOnceSharesNothing() {
    assertThat(slot("GPU-a", 2).gpus().stream().map(Slot::portion)).containsExactly(Portion.WHOLE);
  }
}
