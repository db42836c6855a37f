package org.gpuacct.gpus.nvidia;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.gpuacct.core.Gpu;
import org.junit.jupiter.api.Test;

class CudaVisibilityTest {
  private static final List<Gpu> GPUS =
      List.of(new Gpu("GPU-aa", "T4", 0, null), new Gpu("GPU-bb", "A100", 1, null));

  @Test
  void takesUuidsByTheirStartAndStopsAtABadEntry() {
    assertThat(CudaVisibility.filter(GPUS, Map.of("CUDA_VISIBLE_DEVICES", "GPU-b,7,GPU-a")))
        .containsExactly(GPUS.getLast());
  }

  @Test
  void refusesNumbersThatCudaMayCountDifferently() {
    assertThatThrownBy(() -> CudaVisibility.filter(GPUS, Map.of("CUDA_VISIBLE_DEVICES", "0")))
        .hasMessageContaining("CUDA_DEVICE_ORDER");
    assertThat(
            CudaVisibility.filter(
                GPUS, Map.of("CUDA_VISIBLE_DEVICES", "0", "CUDA_DEVICE_ORDER", "PCI_BUS_ID")))
        .containsExactly(GPUS.getFirst());
  }

  @Test
  void anEmptyListMeansNoGpu() {
    assertThatThrownBy(() -> CudaVisibility.filter(GPUS, Map.of("CUDA_VISIBLE_DEVICES", "")))
        .hasMessageContaining("names none");
  }
}
