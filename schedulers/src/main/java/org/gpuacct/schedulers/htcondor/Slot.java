package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Portion;
import org.gpuacct.schedulers.KeyValues;

/**
 * A slot that runs a job, as the startd tells it. Its user, id, start and GPUs are beyond the
 * owner's reach.
 */
record Slot(Map<String, String> ad) {
  private static final List<String> ATTRIBUTES =
      List.of(
          "Name",
          "JobId",
          "JobStart",
          "RemoteUser",
          "GlobalJobId",
          "NumShadowStarts",
          "RemotePool",
          "StarterPid",
          "AssignedGPUs",
          "DetectedGPUs",
          "TotalGPUs");

  /** The partitionable slot lists all GPUs, and an idle claim its own, but neither has a job. */
  private static final String HAS_JOB = "JobId isnt undefined && JobStart isnt undefined";

  /** Asks the local startd, without the collector. */
  static List<Slot> all(Path addressFile) {
    return CondorCommands.SYSTEM.table(ask(addressFile), ATTRIBUTES).stream()
        .map(Slot::new)
        .toList();
  }

  /**
   * The other names of a GPU that the startd knows by an id. That is the start of a UUID for most
   * of NVIDIA's, and for the rest a number or a UUID that the driver does not know.
   */
  static List<String> names(Path addressFile, String id) {
    String name = id.replaceAll("\\W", "_");
    List<String> properties =
        Stream.of("DeviceUuid", "DevicePciBusId")
            .map(property -> "GPUs_" + name + "." + property + " ?: " + name + property)
            .toList();
    List<String> names = new ArrayList<>(List.of(id));
    // A slice has the address of its card.
    for (Map<String, String> row :
        id.startsWith("MIG-")
            ? List.<Map<String, String>>of()
            : CondorCommands.SYSTEM.table(ask(addressFile).subList(0, 3), properties)) {
      String uuid = row.getOrDefault(properties.getFirst(), "");
      names.add(uuid.isEmpty() ? "" : "GPU-" + uuid.replace("GPU-", ""));
      names.add(row.getOrDefault(properties.getLast(), ""));
    }
    return names.stream().filter(one -> !one.isEmpty()).distinct().toList();
  }

  private static List<String> ask(Path addressFile) {
    return List.of("condor_status", "-direct", address(addressFile), "-constraint", HAS_JOB);
  }

  Optional<Attempt> attempt(String cluster) {
    return JobIds.attempt(
        cluster,
        get("JobId"),
        JobIds.user(get("RemoteUser"), get("RemotePool")),
        get("GlobalJobId"),
        get("NumShadowStarts"),
        null,
        ids("AssignedGPUs").size());
  }

  /** Each GPU's id, how often this slot has it, and how often the machine does. */
  List<String> gpus() {
    List<String> assigned = ids("AssignedGPUs");
    List<String> detected = ids("DetectedGPUs");
    // From 23.8 to 23.9 the startd lists repeated GPUs, and hands each out only once.
    boolean areRepeated = KeyValues.count(get("TotalGPUs")) > Set.copyOf(detected).size();
    return assigned.stream()
        .distinct()
        .map(
            id -> {
              int own = Collections.frequency(assigned, id);
              int all = areRepeated ? Collections.frequency(detected, id) : 1;
              return all > 1 ? id + " " + own + " " + Math.max(own, all) : id;
            })
        .toList();
  }

  /** Reads one of {@link #gpus}. */
  static Portion portion(String gpu) {
    String[] words = gpu.split(" ", 3);
    int own = words.length < 3 ? 1 : Math.max(1, KeyValues.count(words[1]));
    return words.length < 3
        ? Portion.WHOLE
        : new Portion((double) own / Math.max(own, KeyValues.count(words[2])), 0, own);
  }

  private List<String> ids(String attribute) {
    return Stream.of(get(attribute).split("[, ]+", -1)).filter(id -> !id.isEmpty()).toList();
  }

  String jobId() {
    return get("JobId");
  }

  String name() {
    return get("Name");
  }

  /** HTCondor 23 does not tell its starter. */
  boolean isRunBy(long starterId) {
    return get("StarterPid").equals(String.valueOf(starterId));
  }

  boolean isOf(String user) {
    return get("RemoteUser").startsWith(user + "@");
  }

  boolean isSameRun(Slot other) {
    return name().equals(other.name())
        && jobId().equals(other.jobId())
        && startMs() == other.startMs();
  }

  long startMs() {
    return requireNonNullElse(KeyValues.number(get("JobStart")), 0L) * 1000;
  }

  /** True of this slot's ad while this run lasts, and never again. */
  String constraint() {
    return "TARGET.Name =?= \""
        + name()
        + "\" && TARGET.JobId =?= \""
        + get("JobId")
        + "\" && TARGET.JobStart =?= "
        + startMs() / 1000;
  }

  private String get(String attribute) {
    return ad.getOrDefault(attribute, "");
  }

  private static String address(Path file) {
    try {
      return Files.readString(file).lines().findFirst().orElse("");
    } catch (IOException e) {
      throw new Failure("the startd does not run (" + Failure.reason(e) + ")", e);
    }
  }
}
