package org.gpuacct.schedulers.kubernetes;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.Portion;
import org.gpuacct.schedulers.NodeScheduler.Device;

/** The GPUs that pods get by dynamic resource allocation. */
record Claims(ApiServer api) {
  private static final Set<String> DRIVERS =
      Set.of("gpu.nvidia.com", "gpu.amd.com", "gpu.intel.com");

  /** The attributes that may tell which GPU a device is. A slice has its card's address. */
  private static final List<String> NAMES =
      List.of("uuid", "resource.kubernetes.io/pciBusID", "pciAddress", "pciAddr");

  /** Empty once the pod's claims have been given back. */
  List<Device> of(PodFacts pod) {
    List<Device> devices = new ArrayList<>();
    for (String name : pod.claims()) {
      ResourceClaim claim =
          api.ask(
                  client ->
                      Optional.ofNullable(
                          client
                              .resources(ResourceClaim.class)
                              .inNamespace(pod.namespace())
                              .withName(name)
                              .get()))
              .orElse(null);
      if (claim == null || claim.getStatus() == null || claim.getStatus().getAllocation() == null) {
        continue;
      }
      int place =
          claim.getStatus().getReservedFor().stream()
              .map(user -> user.getUid())
              .toList()
              .indexOf(pod.uid());
      for (DeviceRequestAllocationResult result :
          claim.getStatus().getAllocation().getDevices().getResults()) {
        if (place >= 0
            && DRIVERS.contains(result.getDriver())
            && !Boolean.TRUE.equals(result.getAdminAccess())) {
          devices.add(device(pod, result, place == 0));
        }
      }
    }
    return devices;
  }

  /** How many GPUs the drivers offer on each node. */
  Map<String, Integer> byNode() {
    Map<String, Integer> counts = new HashMap<>();
    api.<ResourceSlice>forEach(
        client -> client.resources(ResourceSlice.class),
        slice -> {
          if (DRIVERS.contains(slice.getSpec().getDriver())
              && slice.getSpec().getNodeName() != null) {
            counts.merge(
                slice.getSpec().getNodeName(), slice.getSpec().getDevices().size(), Integer::sum);
          }
        });
    return counts;
  }

  /** Nothing tells how large each one's part of a shared device is, so no time counts twice. */
  private Device device(PodFacts pod, DeviceRequestAllocationResult result, boolean isFirstUser) {
    String slot = result.getDriver() + "/" + result.getPool() + "/" + result.getDevice();
    if (!isFirstUser || result.getShareID() != null) {
      return new Device(
          slot,
          List.of(),
          new Portion(0, 0, 1),
          isFirstUser
              ? "its claim is for a part of a GPU, which gpuacct cannot divide"
              : "it shares its claim with another pod, which has the GPU's figures");
    }
    List<String> names = new ArrayList<>();
    api.<ResourceSlice>forEach(
        client -> client.resources(ResourceSlice.class).withField("spec.nodeName", pod.node()),
        slice -> {
          if (slice.getSpec().getDriver().equals(result.getDriver())
              && slice.getSpec().getPool().getName().equals(result.getPool())) {
            slice.getSpec().getDevices().stream()
                .filter(device -> device.getName().equals(result.getDevice()))
                .forEach(device -> name(device.getAttributes()).ifPresent(names::add));
          }
        });
    return names.isEmpty()
        ? Device.unknown(
            slot,
            "its driver's ResourceSlice does not tell which GPU " + result.getDevice() + " is")
        : new Device(slot, names.getFirst());
  }

  private static Optional<String> name(Map<String, DeviceAttribute> attributes) {
    boolean isPart = attributes.keySet().stream().anyMatch(key -> key.startsWith("parent"));
    return NAMES.stream()
        .limit(isPart ? 1 : NAMES.size())
        .flatMap(key -> Stream.ofNullable(attributes.get(key)))
        .flatMap(value -> Stream.ofNullable(value.getString()))
        .findFirst();
  }
}
