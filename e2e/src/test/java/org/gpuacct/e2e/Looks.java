package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;

/** Ways to look at GPUs through a real probe. */
final class Looks {
  private Looks() {}

  static Reading of(List<Reading> readings, String uuid) {
    return readings.stream()
        .filter(reading -> reading.gpu().uuid().equals(uuid))
        .findFirst()
        .orElseThrow(() -> new AssertionError(uuid + " gave no reading"));
  }

  /** Counters give a figure only from their second reading on. */
  static List<Reading> until(GpuSource gpus, Predicate<Reading> eachIsReady) {
    AtomicReference<List<Reading>> readings = new AtomicReference<>();
    Shell.eventually(
        () -> {
          readings.set(gpus.read(ReadDepth.PER_PROCESS));
          assertThat(readings.get()).isNotEmpty().allMatch(eachIsReady);
        });
    return readings.get();
  }

  static long permille(Reading reading, Feature feature) {
    return reading.windows(feature).getLast().value();
  }

  static List<Long> processIds(Reading reading) {
    return reading.processes().stream().map(GpuProcess::id).toList();
  }
}
