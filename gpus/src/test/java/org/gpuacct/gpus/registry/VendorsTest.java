package org.gpuacct.gpus.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.model.Gpu;
import org.junit.jupiter.api.Test;

class VendorsTest {
  private static final GpuIdentity T4 = whole("NVIDIA", "GPU-aa", "T4", 0);
  private static final GpuIdentity A100 = whole("NVIDIA", "GPU-bb", "A100", 1);
  private static final GpuIdentity MI210 = whole("AMD", "GPU-1901ee2f", "MI210", 0);
  private static final List<GpuIdentity> PARTITIONS =
      List.of(
          slice("AMD", "GPU-e3aa-p0", 1, 0, "GPU-e3aa-p0"),
          slice("AMD", "GPU-e3aa-p1", 1, 1, "GPU-e3aa-p1"));
  private static final List<GpuIdentity> AMD =
      List.of(MI210, PARTITIONS.getFirst(), PARTITIONS.getLast());
  private static final List<GpuIdentity> TILES =
      List.of(
          slice("Intel", "INTEL-a-t0", 0, 0, "INTEL-a"),
          slice("Intel", "INTEL-a-t1", 0, 1, "INTEL-a"),
          slice("Intel", "INTEL-b-t0", 1, 0, "INTEL-b"),
          slice("Intel", "INTEL-b-t1", 1, 1, "INTEL-b"));

  private static GpuIdentity whole(String vendor, String uuid, String model, int index) {
    return new GpuIdentity(new Gpu(uuid, model, index, null, vendor, null, null), List.of());
  }

  private static GpuIdentity slice(String vendor, String uuid, int index, int number, String unit) {
    return new GpuIdentity(
        new Gpu(uuid, "m", index, null, vendor, new Gpu.Slice(number, 0.5), null),
        List.of(),
        unit,
        false);
  }

  @Test
  void cudaTakesUuidsByTheirStartAndStopsAtABadEntry() {
    assertThat(Vendors.visible(List.of(T4, A100), Map.of("CUDA_VISIBLE_DEVICES", "GPU-b,7,GPU-a")))
        .containsExactly(A100);
  }

  @Test
  void numbersThatCudaMayCountDifferentlyAreRefused() {
    assertThatThrownBy(
            () -> Vendors.visible(List.of(T4, A100), Map.of("CUDA_VISIBLE_DEVICES", "0")))
        .hasMessageContaining("CUDA_DEVICE_ORDER");
    assertThat(
            Vendors.visible(
                List.of(T4, A100),
                Map.of("CUDA_VISIBLE_DEVICES", "0", "CUDA_DEVICE_ORDER", "PCI_BUS_ID")))
        .containsExactly(T4);
  }

  @Test
  void anEmptyListMeansNoGpu() {
    assertThatThrownBy(() -> Vendors.visible(List.of(T4, A100), Map.of("CUDA_VISIBLE_DEVICES", "")))
        .hasMessageContaining("CUDA_VISIBLE_DEVICES= names none");
  }

  @Test
  void hipNumbersWhatRocrLeavesAndHeedsCudasVariableOnlyByItself() {
    assertThat(
            Vendors.visible(
                AMD, Map.of("ROCR_VISIBLE_DEVICES", "2,GPU-1901ee2f", "HIP_VISIBLE_DEVICES", "1")))
        .containsExactly(MI210);
    assertThat(Vendors.visible(AMD, Map.of("CUDA_VISIBLE_DEVICES", "1")))
        .containsExactly(PARTITIONS.getFirst());
    assertThat(
            Vendors.visible(AMD, Map.of("ROCR_VISIBLE_DEVICES", "2", "CUDA_VISIBLE_DEVICES", "2")))
        .containsExactly(PARTITIONS.getLast());
  }

  @Test
  void levelZeroCountsTilesOrCards() {
    assertThat(Vendors.visible(TILES, Map.of("ZE_AFFINITY_MASK", "3")))
        .containsExactly(TILES.get(3));
    assertThat(
            Vendors.visible(
                TILES,
                Map.of("ZE_AFFINITY_MASK", "0,1.1", "ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE")))
        .containsExactly(TILES.get(0), TILES.get(1), TILES.get(3));
  }

  @Test
  void onAMixedNodeNamingOneVendorsGpusLeavesOutTheOthers() {
    List<GpuIdentity> all = List.of(T4, MI210, TILES.getFirst());
    assertThat(Vendors.visible(all, Map.of())).isEqualTo(all);
    assertThat(Vendors.visible(all, Map.of("CUDA_VISIBLE_DEVICES", "0"))).containsExactly(T4);
    assertThat(Vendors.visible(all, Map.of("CUDA_VISIBLE_DEVICES", "")))
        .containsExactly(MI210, TILES.getFirst());
  }

  @Test
  void aProcessorsGraphicsCountOnlyWhereThereIsNoCard() {
    GpuIdentity integrated = new GpuIdentity(MI210.gpu(), List.of(), MI210.unit(), true);
    assertThat(Vendors.visible(List.of(T4, integrated), Map.of())).containsExactly(T4);
    assertThat(Vendors.visible(List.of(integrated), Map.of())).containsExactly(integrated);
  }

  @Test
  void whatLimitsAProgramToAGpuReadsBackAsThatGpu() {
    List<GpuIdentity> all = Stream.of(List.of(T4, A100), AMD, TILES).flatMap(List::stream).toList();
    for (Map<String, String> before :
        List.of(Map.<String, String>of(), Map.of("HIP_VISIBLE_DEVICES", "2"))) {
      for (GpuIdentity gpu : all) {
        Map<String, String> environment = new HashMap<>(before);
        environment.putAll(Vendors.limitTo(List.of(gpu), all, before));
        assertThat(Vendors.visible(all, environment)).as("%s", environment).containsExactly(gpu);
      }
    }
  }
}
