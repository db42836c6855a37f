package org.gpuacct.server;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.ingest.ChunkMover;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Rollups;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;

/** A real store, fed as agents and stewards feed it, on a clock that the test moves. */
public final class Bench implements AutoCloseable {
  public static final long T = 1_800_000_000_000L;
  public static final long MINUTE = 60_000;
  public static final long HOUR = 60 * MINUTE;

  public final ManualClocks clocks = new ManualClocks(T);
  public final JobReviewer reviewer = new JobReviewer(() -> AdviceSettings.DEFAULT);
  public final Database database;
  public final Ingest ingest;
  private final String spoolId = Secrets.hex(12);
  private long sequence;

  public Bench(Path folder) {
    this(Stores.in(folder));
  }

  public Bench(Engine engine) {
    database = Database.open(engine, Stores.chunks());
    ingest = new Ingest(database, clocks, MINUTE, () -> AdviceSettings.DEFAULT);
  }

  public static Attempt attempt(String cluster, String id, String user, String account, int gpus) {
    return new Attempt(new AttemptKey(cluster, id, 0, T), id, null, user, account, "gpu", gpus, 1);
  }

  public static Gpu gpu(String node, int index) {
    return new Gpu("GPU-" + node + "-" + index, index % 2 == 0 ? "A100" : "T4", index, null);
  }

  public static Allocation held(Attempt attempt, String node, int index, long startMs, Long endMs) {
    return new Allocation(
        attempt,
        node,
        String.valueOf(index),
        gpu(node, index),
        startMs,
        startMs,
        endMs,
        endMs != null,
        Portion.WHOLE);
  }

  /** At 200 W. A negative share is no reading of the utilization. */
  public static Batch.Series load(String node, int index, long fromMs, long toMs, long permille) {
    return new Batch.Series(
        gpu(node, index),
        LongStream.iterate(fromMs, ms -> ms < toMs, ms -> ms + 10_000)
            .mapToObj(
                ms ->
                    Sample.over(ms, ms + 10_000)
                        .set(Metric.UTILIZATION_PERMILLE, permille)
                        .set(Metric.MEMORY_USED_BYTES, permille)
                        .set(Metric.ENERGY_MILLIJOULES, 2_000_000L)
                        .build())
            .toList());
  }

  public void moveTo(long wallMs) {
    clocks.advance(wallMs - clocks.wallMs());
  }

  public void send(String node, List<Allocation> allocations, Batch.Series... series) {
    send(Sender.LOCAL, node, allocations, series);
  }

  public void send(
      Sender sender, String node, List<Allocation> allocations, Batch.Series... series) {
    ingest.accept(
        sender,
        new Shipment(
            node,
            null,
            10_000,
            clocks.wallMs(),
            List.of(new Batch(spoolId, sequence++, List.of(series), allocations).encode())));
    tidy();
  }

  public void seal() {
    ingest.sealChunks();
    tidy();
  }

  /** Moves chunks and makes roll-ups at the first chance, which must change no answer. */
  public void tidy() {
    while (new ChunkMover(database, Stores.chunks(), clocks).turn() == 0
        || new Rollups(database, clocks).turn() == 0) {}
  }

  public void survey(JobFacts... facts) {
    ingest.accept(Sender.LOCAL, new Survey("c", List.of(facts), List.of()));
  }

  public void survey(Attempt attempt, JobState state, long startMs, Long endMs) {
    ingest.accept(
        Sender.LOCAL,
        new Survey(
            attempt.key().cluster(),
            List.of(new JobFacts(attempt, "name", state, startMs, endMs)),
            List.of()));
    tidy();
  }

  @Override
  public void close() {
    database.close();
  }
}
