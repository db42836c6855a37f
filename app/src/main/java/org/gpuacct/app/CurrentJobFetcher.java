package org.gpuacct.app;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.agent.sampler.CutRequests;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Live;

/** Fetches the report of the job that this command runs in, with its samples up to this moment. */
public record CurrentJobFetcher(Supplier<List<JobReport>> finder, Clocks clocks) {
  private static final long POLL_MS = 200;

  /** For a job that has only just begun. */
  private static final long UNKNOWN_FOR_MS = 3_000;

  /**
   * This host's agent sends its samples at once. Those of the job's other nodes come with their
   * next interval, and one that sends none is stale in the end.
   */
  public List<JobReport> fetch(Path agentFolder) throws InterruptedException {
    long askedMs = clocks.monotonicMs();
    boolean hasAgent = CutRequests.send(agentFolder);
    for (long restMs = POLL_MS; ; restMs += POLL_MS / 4) {
      Thread.sleep(hasAgent || restMs > POLL_MS ? restMs : 0);
      try {
        List<JobReport> found = finder.get();
        double waitedSeconds = (clocks.monotonicMs() - askedMs) / 1e3;
        boolean isUntold =
            hasAgent
                && waitedSeconds * 1000 < UNKNOWN_FOR_MS
                && found.stream().allMatch(job -> job.gpus().isEmpty());
        if (!isUntold
            && found.stream()
                .flatMap(JobReport::lives)
                .noneMatch(live -> isBehind(live, waitedSeconds))) {
          return found;
        }
      } catch (HttpRefusal e) {
        if (e.status() != HttpRefusal.NOT_FOUND
            || !hasAgent
            || clocks.monotonicMs() - askedMs > UNKNOWN_FOR_MS) {
          throw e;
        }
      }
    }
  }

  private static boolean isBehind(Live live, double waitedSeconds) {
    return !live.stale() && live.ageSeconds() != null && live.ageSeconds() > waitedSeconds;
  }
}
