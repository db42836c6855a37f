package org.gpuacct.app.run;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.HostProcess;

/** For how long processes that are not the command's were on its GPUs. */
final class OtherProcesses {
  private final HostProcess self = HostProcess.self();
  private final Set<Long> thereBefore = new HashSet<>();

  /** By UUID: when the latest look found some there. */
  private final Map<String, Long> seenMs = new HashMap<>();

  private final Map<String, Long> totalMs = new HashMap<>();

  /** Takes a look from before the command's start. */
  OtherProcesses(List<Reading> first) {
    first.forEach(
        reading ->
            requireNonNullElse(reading.processes(), List.<GpuProcess>of())
                .forEach(process -> thereBefore.add(process.id())));
  }

  /** What a look finds holds until the next one that lists the processes. */
  synchronized void note(List<Reading> readings, long nowMs) {
    for (Reading reading : readings) {
      List<GpuProcess> processes = reading.processes();
      String uuid = reading.gpu().uuid();
      if (processes != null) {
        totalMs.put(uuid, ms(uuid, nowMs));
        seenMs.compute(uuid, (_, _) -> processes.stream().anyMatch(this::isOthers) ? nowMs : null);
      }
    }
  }

  synchronized long ms(String uuid, long nowMs) {
    return totalMs.getOrDefault(uuid, 0L) + nowMs - seenMs.getOrDefault(uuid, nowMs);
  }

  /** In a container, the command's own have ids that cannot be seen here. */
  private boolean isOthers(GpuProcess process) {
    return thereBefore.contains(process.id())
        || HostProcess.of(process.id())
            .filter(
                known ->
                    known.uid() != self.uid()
                        && known.lineage().stream().noneMatch(one -> one.parentId() == self.id()))
            .isPresent();
  }
}
