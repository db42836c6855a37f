package org.gpuacct.app.doctor;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.app.config.Config;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbeResult;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.PresentGpu;
import org.jspecify.annotations.Nullable;

/**
 * One GPU, or a card or a driver that gives nothing. Its components are the JSON fields.
 *
 * @param state ok, out_of_reach or failed
 * @param missing why, by feature
 */
public record GpuCheck(
    String name,
    String state,
    @Nullable String reason,
    @Nullable String uuid,
    @Nullable String model,
    @Nullable String deviceFile,
    @Nullable Double share,
    List<String> readable,
    Map<String, String> missing) {

  /** Counters need two looks, and a ring up to a second for an entry. */
  private static final int LOOKS = 3;

  private static final long LOOK_EVERY_MS = 600;

  /** This host's, and the GPUs among them that were read. */
  public record All(List<GpuCheck> gpuChecks, List<PresentGpu> present) {}

  public static All make(Config config) throws InterruptedException {
    Map<String, ProbeResult> outcomes = new LinkedHashMap<>();
    Map<String, List<Reading>> readings = new HashMap<>();
    try (ProbedGpus gpus =
        ProbedGpus.forCommand(Clocks.SYSTEM, Vendors.exporter(config.exporter()))) {
      for (int look = 0; look < LOOKS; look++) {
        Thread.sleep(look == 0 ? 0 : LOOK_EVERY_MS);
        for (ProbeResult outcome : gpus.examine(ReadDepth.PER_PROCESS)) {
          outcomes.put(outcome.name(), outcome);
          outcome
              .readings()
              .forEach(
                  reading ->
                      readings
                          .computeIfAbsent(reading.gpu().uuid(), _ -> new ArrayList<>())
                          .add(reading));
        }
      }
    }
    List<GpuCheck> gpuChecks = new ArrayList<>();
    for (ProbeResult outcome : outcomes.values()) {
      outcome.readings().stream()
          .map(reading -> reading.gpu().uuid())
          .distinct()
          .forEach(uuid -> gpuChecks.add(of(readings.getOrDefault(uuid, List.of()))));
      if (outcome.status() != ProbeResult.Status.READ) {
        String state =
            outcome.status() == ProbeResult.Status.OUT_OF_REACH ? "out_of_reach" : "failed";
        gpuChecks.add(
            new GpuCheck(
                outcome.name(),
                state,
                outcome.reason(),
                null,
                null,
                null,
                null,
                List.of(),
                Map.of()));
      }
    }
    // The drivers that this host does not need come last.
    gpuChecks.sort(
        Comparator.comparing((GpuCheck one) -> !one.name().contains(" ") && !one.fails())
            .thenComparing(one -> one.name().split(" ", 2)[0]));
    return new All(
        gpuChecks,
        outcomes.values().stream()
            .flatMap(outcome -> outcome.readings().stream())
            .map(reading -> new PresentGpu(reading.gpu(), reading.identity().aliases()))
            .distinct()
            .toList());
  }

  public boolean fails() {
    return state.equals("failed");
  }

  private static GpuCheck of(List<Reading> looks) {
    Gpu gpu = looks.getLast().gpu();
    List<String> readable = new ArrayList<>();
    Map<String, String> missing = new LinkedHashMap<>();
    for (Feature feature : Feature.ALL) {
      if (looks.stream().anyMatch(reading -> reading.has(feature))) {
        readable.add(feature.word());
      } else {
        missing.put(
            feature.word(),
            looks
                .getLast()
                .gap(feature)
                .or(
                    () ->
                        Optional.ofNullable(
                            feature == Feature.UTILIZATION ? gpu.limitation() : null))
                .orElse("the driver does not offer it for this GPU"));
      }
    }
    String name = gpu.vendor() + " GPU " + Units.gpu(gpu.index(), gpu.sliceNumber());
    return new GpuCheck(
        name,
        "ok",
        null,
        gpu.uuid(),
        gpu.model(),
        gpu.deviceFile(),
        gpu.share(),
        readable,
        missing);
  }
}
