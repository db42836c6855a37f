package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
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
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.client.Connection;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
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

  private final List<Shipment> delayed = Collections.synchronizedList(new ArrayList<>());
  private final List<Database> databases = new ArrayList<>();
  private final List<Ingest> servers = new ArrayList<>();

  /** Ends the commits that are under way, where a database server runs them. */
  private Runnable kill = () -> {};

  private boolean isCalm;

  /**
   * The server dies when it has looked at its clock or its settings so many more times, which it
   * does inside its commits.
   */
  private final AtomicInteger looksLeft = new AtomicInteger(-1);

  @Test
  void nothingIsLostAndNothingCountsTwice() throws IOException {
    play(HISTORIES, 1, null);
  }

  @Test
  void norWithTwoServersOnPostgres() throws IOException, SQLException {
    try (Shell shell = new Shell(folder);
        PostgresServer postgres = new PostgresServer(shell, "--fsync=off");
        java.sql.Connection admin = postgres.connect();
        PreparedStatement terminate =
            admin.prepareStatement(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND backend_type = 'client backend'")) {
      AtomicInteger killed = new AtomicInteger();
      kill =
          () -> {
            synchronized (terminate) {
              try (ResultSet rows = terminate.executeQuery()) {
                while (rows.next()) {
                  killed.incrementAndGet();
                }
              } catch (SQLException e) {
                throw new AssertionError(e);
              }
            }
          };
      play(HISTORIES / 5, 2, PostgresServer.url(postgres.port));
      assertThat(killed).hasPositiveValue();
    }
  }

  private void play(int histories, int serverCount, String url) throws IOException {
    try {
      for (int seed = 0; seed < histories; seed++) {
        try {
          play(seed, () -> restartServers(serverCount, url));
        } catch (AssertionError | RuntimeException e) {
          throw new AssertionError("seed " + seed, e);
        }
      }
    } finally {
      databases.forEach(Database::close);
    }
  }

  private void restartServers(int count, String url) {
    databases.forEach(Database::close);
    databases.clear();
    servers.clear();
    for (int i = 0; i < count; i++) {
      databases.add(Database.open(Engine.of(folder, url)));
      servers.add(
          new Ingest(
              databases.getLast(),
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
              () -> look(AdviceSettings.DEFAULT)));
    }
  }

  private <T> T look(T seen) {
    if (looksLeft.getAndDecrement() == 0) {
      throw new Failure("killed");
    }
    return seen;
  }

  private void play(int seed, Runnable restart) throws IOException {
    if (servers.isEmpty()) {
      restart.run();
    }
    Random random = new Random(seed);
    isCalm = false;
    Attempt wide = Feed.attempt("wide" + seed, 0, "wide" + seed, null, 2);
    List<Node> nodes =
        List.of(
            new Node(seed + "a", wide, new Random(random.nextLong())),
            new Node(seed + "b", wide, new Random(random.nextLong())));
    for (int step = 0; step < STEPS; step++) {
      clocks.advance(STEP_MS);
      boolean isLast = step == STEPS - 1;
      List<Runnable> doings = new ArrayList<>();
      nodes.forEach(node -> doings.add(() -> node.step(isLast)));
      Ingest server = servers.get(random.nextInt(servers.size()));
      switch (random.nextInt(12)) {
        case 0 -> clocks.stepWall(random.nextLong(-7_200_000, 7_200_000));
        case 1 -> servers.forEach(one -> doings.add(() -> survives(one::sealChunks)));
        case 2 -> doings.add(() -> survives(server::finishWaiting));
        case 3 ->
            doings.add(
                () ->
                    survives(
                        () ->
                            server.accept(
                                Sender.LOCAL,
                                new Survey(
                                    Feed.CLUSTER,
                                    List.of(
                                        new JobFacts(
                                            wide,
                                            "wide",
                                            JobState.RUNNING,
                                            nodes.getFirst().firstMs,
                                            null)),
                                    List.of()))));
        default -> {
          if (!delayed.isEmpty() && random.nextBoolean()) {
            Shipment late = delayed.remove(random.nextInt(delayed.size()));
            doings.add(
                () -> {
                  if (!survives(() -> server.accept(Sender.LOCAL, late))) {
                    delayed.add(late);
                  }
                });
          }
        }
      }
      together(doings);
    }
    if (seed % 25 == 0) {
      restart.run();
    }
    isCalm = true;
    for (Node node : nodes) {
      Shell.eventually(() -> assertThatCode(node.shipper::ship).doesNotThrowAnyException());
    }
    delayed.forEach(
        late ->
            Shell.eventually(
                () ->
                    assertThat(survives(() -> servers.getFirst().accept(Sender.LOCAL, late)))
                        .isTrue()));
    delayed.clear();
    nodes.forEach(Node::check);
  }

  /** With one server they take turns, so that a seed gives the same history each time. */
  private void together(List<Runnable> doings) {
    if (servers.size() == 1) {
      doings.forEach(Runnable::run);
    } else {
      doings.stream()
          .map(one -> CompletableFuture.runAsync(one, Thread::startVirtualThread))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  /**
   * False where it was killed. Any other fault fails the test, such as two servers that add one
   * row.
   */
  private static boolean survives(Runnable work) {
    try {
      work.run();
      return true;
    } catch (Failure e) {
      assertThat(e.getMessage())
          .containsPattern(
              "killed|terminating connection|I/O error|[Cc]onnection (is|has been) closed");
      return false;
    }
  }

  /**
   * One GPU that one job after the other holds, and one of a job that spans both nodes. Its samples
   * are timed by a clock that may be a day off.
   */
  private final class Node implements Endpoint {
    private record Sent(String job, Sample sample) {}

    final String name;
    final Gpu gpu;
    final List<Sent> sent = new ArrayList<>();

    final Map<String, Long> heldMs = new HashMap<>();
    final Attempt wide;
    final Random random;
    final ManualClocks own;
    final long firstMs;
    Spool spool;
    Shipper shipper;
    Attempt job;
    long startMs;
    int partedFor;

    Node(String name, Attempt wide, Random random) throws IOException {
      this.name = name;
      this.wide = wide;
      this.random = random;
      gpu = Feed.gpu(name, 0);
      firstMs =
          clocks.wallMs() + (random.nextInt(4) == 0 ? random.nextLong(-86_400_000, 86_400_000) : 0);
      own = new ManualClocks(firstMs);
      restart();
      tellOfWide(null);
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

    void step(boolean isLast) {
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
          spool.withKey(
              Batch.ofSamples(
                  List.of(
                      new Batch.Series(gpu, List.of(sample)),
                      new Batch.Series(Feed.gpu(name, 1), List.of(sample))),
                  List.of()));
      spool.append(batch);
      sent.add(new Sent(job.label(), sample));
      try {
        harm(batch);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      if (isLast) {
        tellOfWide(own.wallMs());
      }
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
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    void tell(Long endMs) {
      spool.append(
          spool.withKey(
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

    void tellOfWide(Long endMs) {
      spool.append(
          spool.withKey(
              Batch.ofAllocations(
                  List.of(
                      new Allocation(
                          wide,
                          name,
                          "1",
                          Feed.gpu(name, 1),
                          firstMs,
                          firstMs,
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
      Database database = databases.getLast();
      List<AttemptRow> runs = database.read(tables -> tables.attempts().withRawIdOrLabel(wide));
      assertThat(runs).singleElement().matches(run -> run.endMs() != null);
      assertThat(
              database.<List<AllocationRow>>read(
                  tables -> tables.allocations().of(runs.getFirst().id())))
          .filteredOn(row -> row.node().equals(name))
          .singleElement()
          .extracting(AllocationRow::summed)
          .isEqualTo(Usage.of(sent.stream().map(Sent::sample).toList()));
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
      AtomicBoolean isTaken = new AtomicBoolean();
      List<Runnable> doings = new ArrayList<>();
      for (Ingest server :
          fate >= 7
              ? servers
              : fate > 1
                  ? List.of(servers.get(random.nextInt(servers.size())))
                  : List.<Ingest>of()) {
        doings.add(
            () ->
                isTaken.compareAndSet(
                    false, survives(() -> server.accept(Sender.LOCAL, shipment))));
      }
      if (fate == 3) {
        looksLeft.set(random.nextInt(4));
      }
      if (fate == 5) {
        long waitNs = random.nextLong(4_000_000);
        doings.add(
            () -> {
              LockSupport.parkNanos(servers.size() > 1 ? waitNs : 0);
              kill.run();
            });
      }
      together(doings);
      looksLeft.set(-1);
      if (!isTaken.get() || fate == 4) {
        throw new IOException("the request or its answer was lost, or the server died");
      }
    }

    @Override
    public Optional<String> authorization() {
      return Optional.empty();
    }
  }
}
