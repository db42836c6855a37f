package org.gpuacct.agent.sampler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.format.StateFile;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendors;

/**
 * The file from which a prolog learns the host's GPUs, so that it needs neither driver nor agent.
 */
public final class Inventory {
  private static final long SICK_AFTER_MS = 5_000;

  private final StateFile file;
  private final Map<String, String> linesByUuid = new LinkedHashMap<>();
  private final Map<String, Long> answeredMs = new HashMap<>();
  private final Set<String> busy = new HashSet<>();

  /** A GPU that was listed before and does not answer now stays listed, as sick. */
  public Inventory(Path folder) throws IOException {
    file = new StateFile(folder.resolve("gpus"));
    file.restore(
        saved ->
            new String(saved, UTF_8)
                .lines()
                .skip(1)
                .map(line -> line.split(" ", -1))
                .filter(words -> words.length == 4)
                .forEach(
                    words ->
                        linesByUuid.put(words[0], String.join(" ", words[0], words[1], words[2]))));
  }

  /** With no reading at all, the fault is more likely this process's than that of every GPU. */
  public void update(List<Reading> readings, long nowMs) {
    if (readings.isEmpty()) {
      return;
    }
    for (Reading reading : readings) {
      Gpu gpu = reading.gpu();
      String deviceFile = requireNonNullElse(gpu.deviceFile(), "-");
      if (answeredMs.put(gpu.uuid(), nowMs) == null) {
        // It may have taken the place of a card that is gone.
        linesByUuid
            .entrySet()
            .removeIf(
                line ->
                    line.getValue().contains(" " + deviceFile + " ")
                        && !answeredMs.containsKey(line.getKey()));
        linesByUuid.remove(gpu.uuid());
        linesByUuid.put(gpu.uuid(), gpu.uuid() + " " + deviceFile + " " + gpu.index());
      }
      if (reading.processIds() != null) {
        boolean _ = reading.processIds().isEmpty() ? busy.remove(gpu.uuid()) : busy.add(gpu.uuid());
      }
    }
    StringBuilder text =
        new StringBuilder("version=1 ").append(Vendors.visibilityVariable()).append('\n');
    linesByUuid.forEach(
        (uuid, line) -> {
          Long lastMs = answeredMs.get(uuid);
          text.append(line)
              .append(
                  lastMs == null || nowMs - lastMs > SICK_AFTER_MS
                      ? " sick\n"
                      : busy.contains(uuid) ? " busy\n" : " idle\n");
        });
    file.save(text.toString().getBytes(UTF_8));
  }
}
