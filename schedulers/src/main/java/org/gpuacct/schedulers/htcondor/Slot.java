package org.gpuacct.schedulers.htcondor;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.Failure;
import org.gpuacct.schedulers.Pairs;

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
          "AssignedGPUs");

  /** The partitionable slot lists all GPUs, and an idle claim its own, but neither has a job. */
  private static final String HAS_JOB = "JobId isnt undefined && JobStart isnt undefined";

  /** Asks the local startd, without the collector. */
  static List<Slot> all(Path addressFile) {
    List<String> ask =
        List.of("condor_status", "-direct", address(addressFile), "-constraint", HAS_JOB);
    List<Slot> slots = new ArrayList<>();
    for (Map<String, String> ad : CondorCommands.table(ask, ATTRIBUTES)) {
      List<String> ids =
          new Slot(ad)
              .gpus().stream().map(id -> id.matches("CUDA\\d+") ? uuidOf(ask, id) : id).toList();
      ad.put("AssignedGPUs", String.join(",", ids));
      slots.add(new Slot(ad));
    }
    return slots;
  }

  Optional<Attempt> attempt(String cluster) {
    return JobIds.attempt(
        cluster,
        get("JobId"),
        get("RemoteUser"),
        get("GlobalJobId"),
        get("NumShadowStarts"),
        null,
        gpus().size());
  }

  List<String> gpus() {
    return Stream.of(get("AssignedGPUs").split("[, ]+", -1))
        .filter(id -> !id.isEmpty())
        .distinct()
        .toList();
  }

  String jobId() {
    return get("JobId");
  }

  String name() {
    return get("Name");
  }

  long startMs() {
    return requireNonNullElse(Pairs.number(get("JobStart")), 0L) * 1000;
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

  /** CUDA's numbers are neither the driver's indexes nor minor numbers. */
  private static String uuidOf(List<String> ask, String id) {
    String uuid = "GPUs_" + id + ".DeviceUuid ?: " + id + "DeviceUuid";
    return CondorCommands.table(ask, List.of(uuid)).stream()
        .map(row -> row.getOrDefault(uuid, ""))
        .filter(text -> !text.isEmpty())
        .findFirst()
        .map(text -> "GPU-" + text.replace("GPU-", ""))
        .orElse(id);
  }

  private static String address(Path file) {
    try {
      return Files.readString(file).lines().findFirst().orElse("");
    } catch (IOException e) {
      throw new Failure("the startd does not run (" + Failure.reason(e) + ")", e);
    }
  }
}
