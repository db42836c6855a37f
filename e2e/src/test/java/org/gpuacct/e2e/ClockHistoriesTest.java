package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Portion;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A real timeline, sampler and ingest, while both hosts' clocks are set, the agent is restarted and
 * the node is booted. Each job has a load of its own, and must get that and nothing else.
 */
class ClockHistoriesTest {
  private static final int HISTORIES = Integer.getInteger("histories", 30);
  private static final long START_MS = 1_800_000_000_000L;
  private static final long INTERVAL_MS = 10_000;

  private record Truth(long heldMs, long permille) {}

  @TempDir(factory = FaultHistoriesTest.InMemory.class)
  Path folder;

  private final ManualClocks serverClocks = new ManualClocks(START_MS);
  private final Map<String, Truth> jobs = new HashMap<>();
  @AutoClose private Database database;
  private Ingest ingest;
  private ManualClocks clocks;
  private String name;
  private Gpu gpu;
  private SimulatedGpus driver;
  private Timeline timeline;
  private Sampler sampler;
  private Checkpoint checkpoint;
  private int boots;
  private long sequence;
  private long permille;
  private boolean isHeld;

  @BeforeEach
  void open() {
    database = Database.open(Engine.of(folder, null));
    ingest = new Ingest(database, serverClocks, 60_000, () -> AdviceSettings.DEFAULT);
  }

  @Test
  void aClockThatWasAheadIsSetRightAndTheAgentRestarted() throws IOException {
    install("n", 55_000);
    run(1000, 25_000, () -> {});
    run(0, 25_000, () -> {});
    clocks.stepWall(-55_000);
    restart();
    run(0, 25_000, () -> {});
    run(1000, 25_000, () -> {});
    pass(130_000);

    check();
    assertThat(timeline.nowMs()).isCloseTo(clocks.wallMs(), within(50L));
  }

  @Test
  void noStepOfAnyClockGivesAJobAnothersSamples() throws IOException {
    for (int seed = 0; seed < HISTORIES; seed++) {
      Random random = new Random(seed);
      install("seed" + seed, random.nextLong(-100_000, 100_000));
      for (int job = 0; job < 8; job++) {
        run(100L * random.nextInt(11), 1_000L * random.nextInt(5, 40), () -> harm(random));
        harm(random);
        pass(1_000L * random.nextInt(20));
      }
      check();
    }
  }

  private void harm(Random random) {
    long mostMs = random.nextBoolean() ? 90_000 : 7_200_000;
    (random.nextInt(3) == 0 ? serverClocks : clocks).stepWall(random.nextLong(-mostMs, mostMs));
    try {
      if (!isHeld && random.nextInt(4) == 0) {
        boot(clocks.wallMs());
      } else if (random.nextBoolean()) {
        restart();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void install(String node, long aheadMs) throws IOException {
    name = node;
    gpu = SimulatedGpus.gpu(node, 0);
    jobs.clear();
    boot(serverClocks.wallMs() + aheadMs);
  }

  private void boot(long wallMs) throws IOException {
    boots++;
    clocks = new ManualClocks(wallMs);
    driver =
        new SimulatedGpus(
            List.of(gpu),
            (_, _) -> new SimulatedGpus.Load(permille, 0, 70 + permille / 2),
            200,
            clocks);
    restart();
    pass(1_000);
  }

  private void restart() throws IOException {
    timeline = Timeline.keptIn(folder.resolve(name + "-timeline"), "boot" + boots, clocks);
    sampler = new Sampler(timeline, INTERVAL_MS);
    checkpoint = new Checkpoint(folder.resolve(name + "-checkpoint"), "boot" + boots);
    checkpoint.restore(sampler);
  }

  private void run(long load, long heldMs, Runnable halfWay) {
    Attempt job = Feed.attempt(name + "-" + jobs.size(), 0, name, null, 1);
    jobs.put(job.label(), new Truth(heldMs, load));
    isHeld = true;
    permille = load;
    long startMs = hook();
    tell(job, startMs, null);
    pass(heldMs / 2);
    halfWay.run();
    pass(heldMs / 2);
    long endMs = hook();
    permille = 0;
    tell(job, startMs, endMs);
    isHeld = false;
  }

  private long hook() {
    long atMs = Math.min(timeline.fromWall(clocks.wallMs()), timeline.nowMs());
    timeline.keepPace();
    sampler.cutAt(atMs);
    look();
    return atMs;
  }

  private void pass(long ms) {
    for (long leftMs = ms; leftMs > 0; leftMs -= 2_000) {
      if (!isHeld) {
        timeline.followWall();
      }
      clocks.advance(Math.min(leftMs, 2_000));
      serverClocks.advance(Math.min(leftMs, 2_000));
      look();
    }
  }

  private void look() {
    List<Batch.Series> series = sampler.add(driver.read());
    checkpoint.save(sampler, List.of());
    if (!series.isEmpty()) {
      send(Batch.ofSamples(series, List.of()));
    }
  }

  private void tell(Attempt job, long startMs, Long endMs) {
    send(
        Batch.ofAllocations(
            List.of(
                new Allocation(
                    job, name, "0", gpu, startMs, startMs, endMs, endMs != null, Portion.WHOLE))));
  }

  private void send(Batch batch) {
    ingest.accept(
        Sender.LOCAL,
        new Shipment(
            name,
            null,
            INTERVAL_MS,
            timeline.nowMs(),
            List.of(batch.keyed(name, sequence++).encode())));
  }

  private void check() {
    pass(INTERVAL_MS);
    List<JobReport> reports =
        new Jobs(database, new JobReviewer(() -> AdviceSettings.DEFAULT), serverClocks)
            .list(AttemptFilter.all(Scope.ALL.ownedBy(name, Set.of())), Listing.newest(100));
    assertThat(reports).hasSameSizeAs(jobs.keySet());
    for (JobReport report : reports) {
      Truth truth = jobs.get(report.job());
      assertThat(report.gpuSeconds())
          .as(report.job())
          .isCloseTo(truth.heldMs() / 1e3, within(0.06));
      assertThat(report.measuredPct()).as(report.job()).isGreaterThan(99);
      assertThat(report.busyGpuSeconds())
          .as(report.job())
          .isCloseTo(truth.heldMs() * truth.permille() / 1e6, within(0.06));
    }
  }
}
