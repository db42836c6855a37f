package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Shipper;
import org.gpuacct.agent.spool.Spool;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.Connection;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.ServerClient;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/**
 * Real spools, shippers and ingest on a fake clock, with a network and disks that fail. Whatever
 * happens, each job ends with the sum of its samples, less those that a disk destroyed before the
 * server had them.
 */
@Tag("slow")
class FaultHistoriesTest {
  private static final int HISTORIES = Integer.getInteger("histories", 200);
  private static final int STEPS = 24;
  private static final long STEP_MS = 10_000;

  /** Its thousands of syncs would hold up those of other tests' agents, for which hooks wait. */
  static final class InMemory implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      return Files.createTempDirectory(Path.of("/dev/shm"), "junit-");
    }
  }

  @TempDir(factory = InMemory.class)
  Path folder;

  private final ManualClocks clocks = new ManualClocks(1_800_000_000_000L);

  private final List<Shipment> delayed = new ArrayList<>();
  private Database database;
  private Ingest ingest;
  private Random random;
  private boolean isCalm;

  /**
   * The server dies when it has looked at its clock so many more times, which it does inside its
   * commits.
   */
  private int looksLeft = -1;

  @Test
  void nothingIsLostAndNothingCountsTwice() throws IOException {
    startServer();
    for (int seed = 0; seed < HISTORIES; seed++) {
      try {
        play(seed);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
    database.close();
  }

  private void startServer() {
    database = Database.open(Engine.of(folder, null));
    ingest =
        new Ingest(
            database,
            new Clocks() {
              @Override
              public long wallMs() {
                return look(clocks.wallMs());
              }

              @Override
              public long monotonicMs() {
                return look(clocks.monotonicMs());
              }
            },
            60_000,
            () -> AdviceSettings.DEFAULT);
  }

  private long look(long ms) {
    if (looksLeft-- == 0) {
      throw new Failure("killed");
    }
    return ms;
  }

  private void play(int seed) throws IOException {
    random = new Random(seed);
    isCalm = false;
    List<Node> nodes = List.of(new Node(seed + "a"), new Node(seed + "b"));
    for (int step = 0; step < STEPS; step++) {
      clocks.advance(STEP_MS);
      for (Node node : nodes) {
        node.step(step == STEPS - 1);
      }
      switch (random.nextInt(12)) {
        case 0 -> clocks.stepWall(random.nextLong(-7_200_000, 7_200_000));
        case 1 -> ingest.sealChunks();
        case 2 -> ingest.finishWaiting();
        default -> {
          if (!delayed.isEmpty() && random.nextBoolean()) {
            deliver(delayed.remove(random.nextInt(delayed.size())));
          }
        }
      }
    }
    if (seed % 25 == 0) {
      database.close();
      startServer();
    }
    isCalm = true;
    for (Node node : nodes) {
      node.shipper.ship();
    }
    delayed.forEach(this::deliver);
    delayed.clear();
    nodes.forEach(Node::check);
  }

  private void deliver(Shipment shipment) {
    ingest.accept(Sender.LOCAL, shipment);
  }

  /**
   * One GPU that one job after the other holds. Its samples are timed by a clock that may be a day
   * off.
   */
  private final class Node implements Endpoint {
    private record Sent(String job, Sample sample) {}

    final String name;
    final Gpu gpu;
    final List<Sent> sent = new ArrayList<>();

    final Map<String, Long> heldMs = new HashMap<>();
    final ManualClocks own =
        new ManualClocks(
            clocks.wallMs()
                + (random.nextInt(4) == 0 ? random.nextLong(-86_400_000, 86_400_000) : 0));
    Spool spool;
    Shipper shipper;
    Attempt job;
    long startMs;
    int partedFor;

    Node(String name) throws IOException {
      this.name = name;
      gpu = Feed.gpu(name, 0);
      restart();
    }

    void restart() throws IOException {
      spool = new Spool(folder.resolve(name), 64 << 20);
      shipper =
          new Shipper(
              spool,
              new ServerClient(this),
              name,
              Optional::empty,
              STEP_MS,
              new Timeline(own),
              () -> {});
    }

    void step(boolean isLast) throws IOException {
      if (job == null) {
        job = Feed.attempt(name + heldMs.size(), 0, name, null, 1);
        startMs = own.wallMs();
        tell(null);
      }
      own.advance(STEP_MS);
      Sample sample =
          Sample.over(own.wallMs() - STEP_MS, own.wallMs())
              .set(Metric.UTILIZATION_PERMILLE, random.nextLong(1_001))
              .set(Metric.ENERGY_MILLIJOULES, 1_000 * random.nextLong(7_000))
              .build();
      byte[] batch =
          spool.seal(Batch.ofSamples(List.of(new Batch.Series(gpu, List.of(sample))), List.of()));
      spool.append(batch);
      sent.add(new Sent(job.label(), sample));
      harm(batch);
      heldMs.merge(job.label(), STEP_MS, Long::sum);
      if (isLast || random.nextInt(8) == 0) {
        tell(own.wallMs());
        job = null;
      }
      partedFor = random.nextInt(10) == 0 ? random.nextInt(STEPS) : partedFor - 1;
      try {
        shipper.ship();
      } catch (Failure e) {
        assertThat(e).hasMessageContaining("gave no answer");
      }
    }

    void tell(Long endMs) {
      spool.append(
          spool.seal(
              Batch.ofAllocations(
                  List.of(
                      new Allocation(
                          job,
                          name,
                          "0",
                          gpu,
                          startMs,
                          startMs,
                          endMs,
                          endMs != null,
                          Portion.WHOLE)))));
    }

    /** Takes the batch at the end of the newest file. */
    void harm(byte[] batch) throws IOException {
      int kind = random.nextInt(30);
      if (kind < 2) {
        Path file =
            Disk.list(folder.resolve(name)).stream()
                .filter(Files::isRegularFile)
                .toList()
                .getLast();
        byte[] bytes = Files.readAllBytes(file);
        int at = bytes.length - 1 - random.nextInt(batch.length + 8);
        bytes[at] = (byte) ~bytes[at];
        Files.write(file, kind == 0 ? bytes : Arrays.copyOf(bytes, at));
        sent.removeLast();
      }
      if (kind >= 1 && kind < 5) {
        restart();
      }
    }

    void check() {
      List<JobReport> jobs =
          new Jobs(database, new JobReviewer(() -> AdviceSettings.DEFAULT), clocks)
              .list(AttemptFilter.all(Scope.ALL.ownedBy(name, Set.of())), Listing.newest(STEPS));
      assertThat(jobs)
          .extracting(JobReport::job)
          .containsExactlyInAnyOrderElementsOf(heldMs.keySet());
      for (JobReport report : jobs) {
        List<Sample> samples =
            sent.stream().filter(one -> one.job().equals(report.job())).map(Sent::sample).toList();
        assertThat(report.gpuSeconds()).isEqualTo(heldMs.get(report.job()) / 1e3);
        assertThat(requireNonNullElse(report.busyGpuSeconds(), 0.0))
            .isCloseTo(
                samples.stream().mapToLong(one -> one.getOrZero(Metric.UTILIZATION_PERMILLE)).sum()
                    / 100.0,
                within(0.001));
        assertThat(requireNonNullElse(report.energyJoules(), 0.0))
            .isEqualTo(
                samples.stream().mapToLong(one -> one.getOrZero(Metric.ENERGY_MILLIJOULES)).sum()
                    / 1e3);
        assertThat(
                database.<List<Sample>>read(
                    tables ->
                        tables
                            .held()
                            .list(
                                tables.allocations().of(report.recordId()).getFirst(),
                                0,
                                Long.MAX_VALUE)))
            .isEqualTo(samples);
      }
    }

    @Override
    public Connection connect() {
      return new Connection() {
        @Override
        public void write(byte[] request, int length) throws IOException {
          int bodyAt =
              new String(request, java.nio.charset.StandardCharsets.ISO_8859_1).indexOf("\r\n\r\n")
                  + 4;
          carry(Shipment.decode(Arrays.copyOfRange(request, bodyAt, length)));
        }

        @Override
        public int read(byte[] block) {
          byte[] answer = "HTTP/1.0 200 OK\r\n\r\n".getBytes(UTF_8);
          System.arraycopy(answer, 0, block, 0, answer.length);
          return answer.length;
        }

        @Override
        public void close() {}
      };
    }

    void carry(Shipment shipment) throws IOException {
      int fate = isCalm ? 9 : partedFor > 0 ? 0 : random.nextInt(10);
      if (fate == 1 || fate == 2) {
        delayed.add(shipment);
      }
      looksLeft = fate == 3 ? random.nextInt(6) : -1;
      try {
        if (fate > 1) {
          deliver(shipment);
        }
      } catch (Failure killed) {
        throw new IOException("the server died", killed);
      } finally {
        looksLeft = -1;
      }
      if (fate < 2 || fate == 4) {
        throw new IOException("the request or its answer was lost");
      }
    }

    @Override
    public Optional<String> authorization() {
      return Optional.empty();
    }
  }
}
