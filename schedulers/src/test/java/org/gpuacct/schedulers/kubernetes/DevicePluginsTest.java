package org.gpuacct.schedulers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.model.Portion;
import org.gpuacct.schedulers.NodeScheduler.Device;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class DevicePluginsTest {
  @TempDir Path folder;

  private List<Device> devices(String resource, int count, String held, String offered)
      throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("checkpoint"),
            """
    {"Data": {"PodDeviceEntries": [
      {"PodUID": "uid", "ContainerName": "init", "ResourceName": "%1$s", "DeviceIDs": {"0": %2$s}},
      {"PodUID": "uid", "ContainerName": "main", "ResourceName": "%1$s", "DeviceIDs": {"0": %2$s}},
      {"PodUID": "uid", "ContainerName": "main", "ResourceName": "nvidia.com/hostdev", "DeviceIDs": {"0": ["0000:99:00.0"]}},
      {"PodUID": "other", "ContainerName": "main", "ResourceName": "%1$s", "DeviceIDs": {"1": ["GPU-z"]}}],
     "RegisteredDevices": {"%1$s": %3$s}}, "Checksum": 1}
    """
                .formatted(resource, list(held), list(offered)));
    return new DevicePlugins(file, folder).of(pod(resource, count));
  }

  private static String list(String ids) {
    return JsonMapper.shared()
        .writeValueAsString(ids.isEmpty() ? new String[0] : ids.split(" ", -1));
  }

  private static PodFacts pod(String resource, int count) {
    return PodFactsTest.read(
        "{containers: [{resources: {limits: {" + resource + ": " + count + "}}}]}", "{}", "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    nvidia.com/gpu         | GPU-a             | GPU-a GPU-b                         | GPU-a               | 1
    nvidia.com/mig-1g.10gb | MIG-a             | MIG-a MIG-b                         | MIG-a               | 1
    nvidia.com/gpu.shared  | GPU-a::0 GPU-a::3 | GPU-a::0 GPU-a::1 GPU-a::2 GPU-a::3 | GPU-a               | 0.5
    nvidia.com/gpu         | nvidia1           | nvidia0 nvidia1                     | /dev/nvidia1        | 1
    nvidia.com/gpu         | nvidia0/gi2/vgpu1 | nvidia0/gi2/vgpu0 nvidia0/gi2/vgpu1 | /dev/nvidia0,gi2    | 0.5
    amd.com/gpu            | 0000:05:00.0      | 0000:05:00.0                        | /dev/dri/renderD128 | 1
    amd.com/cpx_nps4       | amdgpu_xcp_30     | 0000:05:00.0 amdgpu_xcp_30          | /dev/dri/renderD159 | 1
    gpu.intel.com/i915     | card1-0           | card0-0 card1-0                     | /dev/dri/card1      | 1
    gpu.intel.com/xe       | card1-1           | card1-0 card1-1                     | /dev/dri/card1      | 0.5
    """)
  void eachPluginsIdsNameAGpuAndAShareOfIt(
      String resource, String held, String offered, String name, double share) throws IOException {
    Files.createDirectories(folder.resolve("bus/pci/devices/0000:05:00.0/drm/renderD128"));
    Files.createDirectories(folder.resolve("devices/platform/amdgpu_xcp_30/drm/renderD159"));
    int count = held.split(" ", -1).length;

    assertThat(devices(resource, count, held, offered))
        .extracting(Device::names, Device::portion)
        .containsExactly(tuple(List.of(name), new Portion(share, 0, count)));
  }

  @Test
  void whatCannotBeToldHasItsCause() throws IOException {
    assertThat(devices("nvidia.com/gpu", 2, "GPU-a", "GPU-a"))
        .extracting(Device::whyUnknown)
        .containsExactly(null, "the kubelet's checkpoint does not list the pod's GPU");
    assertThat(devices("nvidia.com/gpu.shared", 1, "GPU-a::1", "").getFirst().whyUnknown())
        .contains("unhealthy");
    DevicePlugins plugins = new DevicePlugins(folder.resolve("other"), folder);
    assertThat(plugins.of(pod("amd.com/gpu", 1)).getFirst().whyUnknown())
        .contains("does not exist", "must mount");
    Files.writeString(folder.resolve("other"), "{\"Version\": 2}");
    assertThat(plugins.of(pod("amd.com/gpu", 1)).getFirst().whyUnknown()).contains("layout");
  }
}
