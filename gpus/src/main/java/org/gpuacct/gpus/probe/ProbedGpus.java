package org.gpuacct.gpus.probe;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.Reading;
import org.jspecify.annotations.Nullable;

/** The real GPUs of this host, read through a probe that is started again whenever it fails. */
public final class ProbedGpus implements GpuSource {
  public static final long RETRY_MS = 30_000;

  private final Clocks clocks;
  private final Map<String, String> extraEnvironment;
  private final Map<Integer, Trouble> troubles = new HashMap<>();
  private @Nullable ProbeProcess probe;
  private @Nullable Failure failure;
  private long startedMs;

  public ProbedGpus(Clocks clocks, Map<String, String> extraEnvironment) {
    this.clocks = clocks;
    this.extraEnvironment = extraEnvironment;
  }

  /**
   * One look, with processes, at the GPUs that this process can read. The others pass in silence.
   */
  public static List<Reading> glance() {
    ProbeProcess probe = ProbeProcess.start(Map.of());
    try {
      return probe.ask(/* withProcesses= */ true).readings();
    } finally {
      probe.stop();
    }
  }

  @Override
  public List<Reading> read(boolean withProcesses) {
    // A probe that is stuck in the kernel outlives its kill. It gets no successor until it is gone.
    if (failure != null
        && (clocks.monotonicMs() - startedMs < RETRY_MS || (probe != null && probe.isAlive()))) {
      throw failure;
    }
    try {
      if (probe == null || failure != null) {
        startedMs = clocks.monotonicMs();
        probe = ProbeProcess.start(extraEnvironment);
        failure = null;
      }
      Answer answer = probe.ask(withProcesses);
      for (Reading reading : answer.readings()) {
        trouble(reading.gpu().index()).clear("GPU " + reading.gpu().index() + " answers again");
      }
      for (Answer.Fault fault : answer.faults()) {
        trouble(fault.index())
            .report(
                "GPU "
                    + fault.index()
                    + " cannot be read ("
                    + fault.reason()
                    + "); its time counts as unmeasured");
      }
      return answer.readings();
    } catch (Failure e) {
      failure = e;
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (probe != null) {
      probe.stop();
    }
  }

  private Trouble trouble(int index) {
    return troubles.computeIfAbsent(index, _ -> new Trouble());
  }
}
