package org.gpuacct.model;

/** An attempt's use of one node's CPUs and memory, over the span that leads up to a time. */
public record HostSample(AttemptKey key, String node, long endMs, HostUsage usage) {
  public long startMs() {
    return endMs - usage.measuredMs();
  }
}
