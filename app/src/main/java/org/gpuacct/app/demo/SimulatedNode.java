package org.gpuacct.app.demo;

import java.util.List;
import java.util.stream.IntStream;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.SchedulerNode;
import org.jspecify.annotations.Nullable;

/**
 * A node of the simulated cluster.
 *
 * @param detailedFromMs its jobs have a sample a minute from then on, and longer ones before
 * @param drainedMs since when it takes no jobs, if it is drained
 */
record SimulatedNode(
    String name,
    String partition,
    SimulatedGpus.Model model,
    int gpuCount,
    long detailedFromMs,
    @Nullable Long drainedMs) {
  Gpu gpu(int index) {
    return SimulatedGpus.gpu(name, index, model);
  }

  List<Gpu> gpus() {
    return IntStream.range(0, gpuCount).mapToObj(this::gpu).toList();
  }

  SchedulerNode listed() {
    return new SchedulerNode(
            name, drainedMs == null ? "up" : "drained", drainedMs == null, gpuCount)
        .in(List.of(partition));
  }
}
