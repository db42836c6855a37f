package org.gpuacct.agent.tally;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Allocation;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.StateFile;
import org.gpuacct.schedulers.NodeRecords;

/** Keeps the scheduler's records on this node up to date, on a thread of its own. */
public final class NodeRecordsWriter implements AutoCloseable {
  /** Until a job is this many samples old, it would miss too much by waiting for the next. */
  private static final long YOUNG_INTERVALS = 10;

  private final NodeRecords records;
  private final StateFile file;
  private final Timeline timeline;
  private final long intervalMs;
  private final Tallies tallies = new Tallies();
  private final Worker worker = new Worker("write-back", this::write);

  public NodeRecordsWriter(NodeRecords records, Path file, Timeline timeline, long intervalMs)
      throws IOException {
    this.records = records;
    this.file = new StateFile(file);
    this.timeline = timeline;
    this.intervalMs = intervalMs;
    this.file.restore(tallies::restore);
  }

  public void start() {
    worker.start();
  }

  /** Call it on the sampler's thread. */
  public void afterLook(List<Batch.Series> series, Sampler sampler) {
    boolean young = tallies.hasOneSince(timeline.nowMs() - YOUNG_INTERVALS * intervalMs);
    tallies.addLook(series, young ? sampler.preview() : List.of());
    if (young || !series.isEmpty()) {
      worker.wake();
    }
  }

  /** Takes the samples of those who share a GPU. */
  public void addParts(List<Batch.Series> parts) {
    tallies.addSamples(parts);
    worker.wake();
  }

  public void addAllocations(List<Allocation> allocations) {
    tallies.addAllocations(allocations);
    worker.wake();
  }

  @Override
  public void close() {
    worker.close();
    file.save(tallies.save());
  }

  private long write() throws IOException {
    file.save(tallies.save());
    records.write(tallies.entries(timeline.nowMs()));
    return 2 * intervalMs;
  }
}
