package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Portion;
import org.gpuacct.schedulers.NodeScheduler.Device;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * What the kubelet has handed out of its device plugins' GPUs. Its checkpoint has each pod's UID
 * from before the pod is admitted, which its pod resources API has not, nor any init container.
 */
record DevicePlugins(Path checkpoint, Path sys) {
  static final DevicePlugins SYSTEM =
      new DevicePlugins(
          Path.of("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"), Path.of("/sys"));

  /** NVIDIA's, GKE's and Intel's ways to offer one GPU several times. */
  private static final Pattern REPLICA =
      Pattern.compile("::\\d+$|/vgpu\\d+$|(?<=^card\\d{1,3})-\\d+$");

  private static final Pattern PCI_ADDRESS =
      Pattern.compile("\\p{XDigit}{4}(:\\p{XDigit}{2}){2}\\.\\d");

  /** As many as it has asked for. Those that cannot be told have their cause. */
  List<Device> of(PodFacts pod) {
    List<Device> devices = new ArrayList<>();
    String whyUnknown = "the kubelet's checkpoint does not list the pod's GPU";
    try {
      if (pod.gpus() > 0) {
        JsonNode data = read();
        Map<String, Long> offered = replicas(offered(data));
        replicas(
                data.path("PodDeviceEntries")
                    .valueStream()
                    .filter(
                        entry ->
                            entry.path("PodUID").asString("").equals(pod.uid())
                                && GpuResources.isGpu(entry.path("ResourceName").asString("")))
                    .flatMap(entry -> entry.path("DeviceIDs").valueStream())
                    .flatMap(JsonNode::valueStream))
            .forEach(
                (id, count) ->
                    devices.add(device(id, count.intValue(), offered.getOrDefault(id, 0L))));
      }
    } catch (Failure e) {
      whyUnknown = Failure.reason(e);
    }
    for (int i = devices.stream().mapToInt(device -> device.portion().counted()).sum();
        i < pod.gpus();
        i++) {
      devices.add(Device.unknown(pod.uid() + "/" + i, whyUnknown));
    }
    return devices;
  }

  /** Each GPU that a plugin offers, once. */
  List<Device> offered() {
    return replicas(offered(read())).keySet().stream().map(id -> device(id, 1, 1)).toList();
  }

  private static Stream<JsonNode> offered(JsonNode data) {
    return data.path("RegisteredDevices")
        .propertyStream()
        .filter(resource -> GpuResources.isGpu(resource.getKey()))
        .flatMap(resource -> resource.getValue().valueStream());
  }

  /** An init container's ids come again with the containers after it. */
  private static Map<String, Long> replicas(Stream<JsonNode> ids) {
    return ids.map(id -> id.asString(""))
        .distinct()
        .collect(
            Collectors.groupingBy(
                id -> REPLICA.matcher(id).replaceFirst(""), TreeMap::new, Collectors.counting()));
  }

  /** The kubelet lists only healthy devices as offered, so a sick one's replicas are unknown. */
  private Device device(String id, int held, long offered) {
    return offered < held
        ? new Device(
            id,
            List.of(),
            new Portion(1, 0, held),
            "its device plugin calls the GPU " + id + " unhealthy")
        : new Device(id, names(id), new Portion((double) held / offered, 0, held));
  }

  private List<String> names(String id) {
    if (id.matches("nvidia\\d+(/gi\\d+)?")) {
      return List.of("/dev/" + id.replace('/', ','));
    }
    if (id.matches("card\\d+")) {
      return List.of("/dev/dri/" + id);
    }
    // Of a partitioned card, AMD's plugin means by the address only the first partition.
    if (PCI_ADDRESS.matcher(id).matches()) {
      return List.of(renderFile("bus/pci/devices/" + id).orElse(id));
    }
    return List.of(
        id.matches("amdgpu_xcp_\\d+") ? renderFile("devices/platform/" + id).orElse(id) : id);
  }

  private Optional<String> renderFile(String device) {
    return Stream.of(
            requireNonNullElse(sys.resolve(device + "/drm").toFile().list(), new String[0]))
        .filter(name -> name.startsWith("renderD"))
        .findFirst()
        .map(name -> "/dev/dri/" + name);
  }

  private JsonNode read() {
    try {
      JsonNode data = JsonMapper.shared().readTree(Files.readAllBytes(checkpoint)).path("Data");
      if (!data.has("PodDeviceEntries")) {
        throw new Failure(checkpoint + " has a layout that this gpuacct does not know; upgrade it");
      }
      return data;
    } catch (IOException | JacksonException e) {
      throw new Failure(
          "the kubelet's checkpoint cannot be read ("
              + Failure.reason(e)
              + "); the agent's pod must mount "
              + checkpoint.getParent(),
          e);
    }
  }
}
