package org.gpuacct.schedulers.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Portion;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.PresentGpu;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the real slurmd cannot be shown here: other vendors, other releases, and what it leaves
 * open.
 */
class GpuListTest {
  @TempDir Path folder;

  private static PresentGpu nvidia(int index, int minor) {
    return new PresentGpu(
        new Gpu(
            "GPU-" + minor,
            "NVIDIA A100-SXM4-40GB",
            index,
            "/dev/nvidia" + minor,
            "NVIDIA",
            null,
            null),
        List.of());
  }

  private static PresentGpu slice(int index, int number, int capability, String profile) {
    String file = "/dev/nvidia-caps/nvidia-cap";
    return new PresentGpu(
        new Gpu(
            "MIG-" + capability,
            "NVIDIA A100-SXM4-40GB MIG " + profile,
            index,
            file + (capability + 1),
            "NVIDIA",
            new Gpu.Slice(number, 0.5),
            null),
        List.of("GPU-" + index, "/dev/nvidia" + index, file + capability));
  }

  private static PresentGpu amd(int index, String bus, int render) {
    return new PresentGpu(
        new Gpu(
            "GPU-" + bus, "Instinct MI210", index, "/dev/dri/renderD" + render, "AMD", null, null),
        List.of("0000:" + bus + ":00.0"));
  }

  private GpuList list(String release, String resources, String gresConf, PresentGpu... present)
      throws IOException {
    GresConf conf =
        GresConf.of(
            SlurmConf.read(Files.writeString(folder.resolve("gres.conf"), gresConf)), "g02");
    List<PresentGpu> gpus = List.of(present);
    return GpuList.of(
        resources,
        conf,
        configured ->
            AutoDetect.of(conf.autoDetect(), _ -> true, gpus)
                .map(
                    plugin ->
                        plugin.merge(configured, gpus, other -> release.compareTo(other) >= 0))
                .orElse(configured));
  }

  private static List<String> numbers(GpuList list) {
    return list.entries().stream().map(entry -> entry.files().replaceFirst(".*\\D", "")).toList();
  }

  @Test
  void aNodesResourcesComeFromItsLineOrTheDefaultBeforeIt() throws IOException {
    Files.writeString(
        folder.resolve("nodes.conf"),
        "nodename=DEFAULT Gres=gpu:4\nNodeName=g[01-02] \\\n CPUs=4\nNodeName=g03 Gres=gpu:t4:1\n");
    SlurmConf conf =
        SlurmConf.read(
            Files.writeString(
                folder.resolve("slurm.conf"), "Include nodes.conf\nPartitionName=g04 Nodes=g04"));

    assertThat(Stream.of("g02", "g03", "g04").map(conf::gresOf))
        .containsExactly(Optional.of("gpu:4"), Optional.of("gpu:t4:1"), Optional.empty());
    assertThat(Gres.counts("gpu:a100_3g.20gb:2(S:0-1),shard:8,gpu:2080:1(S:1),gpu:t4", "gpu"))
        .containsExactly(Map.entry("a100_3g.20gb", 2), Map.entry("2080", 1), Map.entry("t4", 1));
  }

  /** The second form is that of Slurm from 23.11 on. */
  @ParameterizedTest
  @ValueSource(strings = {"shard:1(IDX:1)", "shard:a100:1(0/2,1/2,0/1)"})
  void aShardIsItsShareOfTheGpu(String detail) throws IOException {
    GpuList gpus = list("24.11", "gpu:3,shard:7", "Name=gpu File=/dev/nvidia[6-8]");

    assertThat(gpus.entries())
        .extracting(entry -> entry.parts().get("shard"))
        .containsExactly(2, 2, 3);
    assertThat(GresDetail.grants(detail).stream().map(grant -> gpus.at(grant, null)))
        .containsExactly(
            new NodeScheduler.Device("1", List.of("/dev/nvidia7"), new Portion(0.5, 0, 1)));
  }

  @Test
  void thePluginWithoutNvmlSortsByFileAndFullPrefersNvml() throws IOException {
    PresentGpu[] gpus = {nvidia(0, 10), nvidia(1, 2)};

    assertThat(numbers(list("24.11", "gpu:2", "AutoDetect=nvidia", gpus)))
        .containsExactly("2", "10");
    assertThat(numbers(list("26.05", "gpu:2", "AutoDetect=full", gpus))).containsExactly("10", "2");
  }

  @Test
  void slicesAreSortedByTheirFilesOrIn2205ByTheirPlaceOnTheCard() throws IOException {
    PresentGpu[] gpus = {slice(0, 0, 21, "3g.20gb"), slice(0, 1, 12, "1g.5gb"), nvidia(1, 1)};
    String resources = "gpu:a100:1,gpu:a100_3g.20gb:1,gpu:1g.5gb:1";

    assertThat(numbers(list("23.02", resources, "AutoDetect=nvml", gpus)))
        .containsExactly("1", "13", "22");
    assertThat(numbers(list("22.05", resources, "AutoDetect=nvml", gpus)))
        .containsExactly("22", "13", "1");
  }

  @Test
  void amdCardsGoByTheBusWhateverTheirModelIsCalled() throws IOException {
    PresentGpu[] gpus = {amd(0, "c1", 128), amd(1, "03", 129)};

    assertThat(numbers(list("24.11", "gpu:aldebaran:2", "AutoDetect=rsmi", gpus)))
        .containsExactly("129", "128");
    GpuList open =
        list(
            "24.11",
            "gpu:aldebaran:2",
            "AutoDetect=rsmi\nName=gpu Type=aldebaran File=/dev/dri/renderD[128-129]",
            gpus);
    assertThat(open.at(Grant.whole("0"), null).whyUnknown()).contains("cannot be told");
  }

  @Test
  void aCardThatIsGoneShiftsNoOtherIntoItsPlace() throws IOException {
    assertThat(list("24.11", "gpu:2", "AutoDetect=nvml", nvidia(1, 1), nvidia(2, 2)).entries())
        .isEmpty();
    GpuList lacking = list("24.11", "gpu:3", "AutoDetect=nvml", nvidia(0, 1), nvidia(1, 2));

    assertThat(lacking.at(Grant.whole("0"), null).whyUnknown()).contains("2 of the node's 3 GPUs");
    assertThat(lacking.at(Grant.whole("0"), "GPU-1").names()).containsExactly("GPU-1");
  }

  @Test
  void afterAChangeOnlyThePlacesThatItLeftAloneAreKnown() throws IOException {
    GpuList gpus =
        list("24.11", "gpu:3", "Name=gpu File=/dev/nvidia[0-2]")
            .agreedWith(list("24.11", "gpu:3", "Name=gpu File=/dev/nvidia[0,2-3]"), "changed");

    assertThat(gpus.at(Grant.whole("0"), null).names()).containsExactly("/dev/nvidia0");
    assertThat(gpus.at(Grant.whole("1"), null))
        .isEqualTo(NodeScheduler.Device.unknown("1", "changed"));
  }
}
