package org.gpuacct.server.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.FormatException;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.UnassignedReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.Stores;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.ingest.Retention;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.Division;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.Nodes;
import org.gpuacct.server.query.Reports;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StoreTest {
  private static final long DAY = 24 * HOUR;
  private static final Attempt OLD = Bench.attempt("c", "1", "al\0ice", "physics", 1);

  @TempDir Path folder;
  @AutoClose private Bench bench;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
  }

  private static void run(Bench on, Attempt attempt, int gpu, long startMs, Long endMs) {
    on.moveTo(Math.max(on.clocks.wallMs(), startMs + 2 * HOUR));
    on.send(
        "g1",
        List.of(Bench.held(attempt, "g1", gpu, startMs, endMs)),
        Bench.load("g1", gpu, startMs, startMs + 2 * HOUR, 600));
  }

  private static List<JobReport> jobs(Bench on) {
    return new Jobs(on.database, new JobReviewer(() -> AdviceSettings.DEFAULT), on.clocks)
        .list(AttemptFilter.all(Scope.ALL), Listing.newest(10));
  }

  private static int sampleCount(Bench on, long gpuId) {
    return on.database.read(tables -> tables.chunks().list(gpuId, 0, Long.MAX_VALUE)).size();
  }

  private byte[] backup() throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    Backup.write(Stores.in(folder), Stores.chunks(), "key", file);
    return file.toByteArray();
  }

  @Test
  void aBackupMovesASiteToSqliteAndBack(@TempDir Path second, @TempDir Path third)
      throws IOException {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    bench.seal();
    run(bench, Bench.attempt("c", "2", "bob", null, 1), 1, T, null);
    Backup.restore(Engine.of(second, null), ChunkStore.NONE, new ByteArrayInputStream(backup()));
    ByteArrayOutputStream again = new ByteArrayOutputStream();
    Backup.write(Engine.of(second, null), ChunkStore.NONE, "key", again);

    assertThat(
            Backup.restore(
                Stores.in(third), Stores.chunks(), new ByteArrayInputStream(again.toByteArray())))
        .extracting(
            Backup.Contents::attempts,
            Backup.Contents::measuredGpuSeconds,
            Backup.Contents::busyGpuSeconds,
            Backup.Contents::key)
        .containsExactly(2L, 14_400.0, 8_640.0, "key");
    try (Bench moved = new Bench(third)) {
      moved.moveTo(bench.clocks.wallMs());
      assertThat(jobs(moved)).isEqualTo(jobs(bench));
      assertThat(sampleCount(moved, 1)).isEqualTo(720);
      run(moved, Bench.attempt("c", "3", "bob", null, 1), 2, T, null);
      assertThat(jobs(moved)).as("new ids follow the old").hasSize(3);
    }
    assertThatThrownBy(
            () ->
                Backup.restore(
                    Stores.in(folder), Stores.chunks(), new ByteArrayInputStream(backup())))
        .hasMessageContaining("is not empty");
  }

  @Test
  void aDamagedBackupRestoresNothing(@TempDir Path second) throws IOException {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    byte[] whole = backup();
    Random random = new Random(1);
    for (int i = 0; i < 20; i++) {
      byte[] damaged =
          Arrays.copyOf(
              whole, i % 2 == 0 ? whole.length : whole.length - 1 - random.nextInt(i * 20));
      int at = 10 + random.nextInt(damaged.length - 10);
      damaged[at] = (byte) (damaged[at] ^ (i % 2 == 0 ? 0x10 : 0));
      if (unpacksAlike(damaged, whole)) {
        continue;
      }
      assertThatThrownBy(
              () ->
                  Backup.restore(
                      Stores.in(second), Stores.chunks(), new ByteArrayInputStream(damaged)))
          .as("damage %d", i)
          .isInstanceOfAny(IOException.class, FormatException.class, Failure.class);
    }
    assertThat(
            Backup.restore(Stores.in(second), Stores.chunks(), new ByteArrayInputStream(whole))
                .attempts())
        .isOne();
  }

  /** One flip in a hundred does no harm: a repeat then points at another copy of the same bytes. */
  private static boolean unpacksAlike(byte[] one, byte[] other) {
    try (var first = new GZIPInputStream(new ByteArrayInputStream(one));
        var second = new GZIPInputStream(new ByteArrayInputStream(other))) {
      return Arrays.equals(first.readAllBytes(), second.readAllBytes());
    } catch (IOException e) {
      return false;
    }
  }

  @Test
  void aDatabaseFromALaterVersionIsRefusedUntouchedAndSoIsItsBackup(@TempDir Path second)
      throws IOException {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    Jdbi.create(Stores.in(folder).connect())
        .useHandle(
            handle ->
                handle.execute(
                    "INSERT INTO flyway_schema_history VALUES (99, '999', 'later', 'SQL', 'V999__later.sql', 1, '', '2030-01-01 00:00:00', 1, TRUE)"));
    byte[] before = backup();

    assertThatThrownBy(() -> Database.open(Stores.in(folder)))
        .isInstanceOf(Failure.class)
        .hasMessageContaining("another version");
    assertThat(backup()).isEqualTo(before);
    assertThatThrownBy(
            () ->
                Backup.restore(
                    Stores.in(second), Stores.chunks(), new ByteArrayInputStream(before)))
        .hasMessageContaining("later version");
  }

  @Test
  void faultsStrangersAndHostUsageComeBackOnceThoughTheyAreToldTwice() {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    Gpu gpu = Bench.gpu("g1", 0);
    for (int minutes = 1; minutes <= 2; minutes++) {
      long untilMs = T + minutes * MINUTE;
      Batch batch =
          new Batch(
              "more",
              minutes,
              List.of(),
              List.of(),
              List.of(new UnassignedUse("g1", gpu, "bob", null, "python", T, untilMs)),
              List.of(),
              List.of(
                  new HostSample(
                      OLD.key(), "g1", untilMs, new HostUsage(MINUTE, MINUTE, 2, 5, false))),
              List.of(
                  new GpuFault(gpu, T, untilMs, GpuFault.Kind.XID, 79L, true, "fell off"),
                  new GpuFault(null, T + 1, untilMs, GpuFault.Kind.PAUSED, null, false, "paused")),
              List.of());
      bench.ingest.accept(
          Sender.LOCAL,
          new Shipment("g1", "c", 10_000, bench.clocks.wallMs(), List.of(batch.encode())));
    }

    Nodes nodes = new Nodes(bench.database, bench.clocks);
    for (String cluster : Arrays.asList(null, "c")) {
      assertThat(nodes.faults(T, Long.MAX_VALUE, cluster))
          .hasSize(2)
          .last()
          .extracting(FaultReport.Hit::jobs)
          .isEqualTo(List.of("1"));
      assertThat(nodes.unassigned(T, cluster))
          .singleElement()
          .extracting(UnassignedReport::seconds)
          .isEqualTo(120.0);
    }
    assertThat(jobs(bench).getFirst().othersGpuSeconds()).isEqualTo(120);
    assertThat(bench.database.<Long>read(tables -> tables.hosts().of(1).getFirst().usage().cpuMs()))
        .isEqualTo(2 * MINUTE);
    assertThat(
            bench.database.<Map<String, Integer>>read(
                tables -> tables.attempts().runningByCluster()))
        .isEmpty();
    assertThat(bench.database.sizeBytes()).isPositive();
  }

  @ParameterizedTest
  @EnumSource(Listing.Sort.class)
  void everyOrderPagesThroughASearch(Listing.Sort sort) {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    bench.survey(Bench.attempt("c", "2", "Bob", "physics", 2), JobState.RUNNING, T, null);
    bench.survey(Bench.attempt("c", "3", "carol", "maths", 1), JobState.RUNNING, T, null);
    Function<Long, List<Long>> page =
        after ->
            bench.database.read(
                tables ->
                    tables
                        .search()
                        .list(
                            AttemptFilter.all(Scope.ALL),
                            new Listing(null, "PHYS", null, null, null, sort, true, after, 1))
                        .stream()
                        .map(AttemptRow::id)
                        .toList());

    long first = sort == Listing.Sort.USER ? 2 : 1;
    assertThat(page.apply(null)).containsExactly(first);
    assertThat(page.apply(first)).containsExactly(3 - first);
    assertThat(page.apply(3 - first)).isEmpty();
  }

  @Test
  void sqliteOnNfsIsRefused() {
    new Sqlite(folder).refuseNetwork("ext4");
    assertThatThrownBy(() -> new Sqlite(folder).refuseNetwork("nfs4"))
        .hasMessageContainingAll("nfs4", "local disk");
  }

  @Test
  void oldSamplesGoOnlyIfTheSiteSaysSoAndTotalsStay() {
    run(bench, OLD, 0, T, T + 2 * HOUR);
    run(bench, Bench.attempt("c", "2", "bob", null, 1), 1, T, null);
    bench.seal();
    bench.moveTo(T + 3_000 * DAY);
    new Retention(bench.database, 7 * DAY, bench.clocks).turn();
    assertThat(sampleCount(bench, 1))
        .as("only the server's clock says that they are old")
        .isEqualTo(720);
    run(bench, Bench.attempt("c", "3", "bob", null, 1), 0, T + 3_000 * DAY, T + 3_001 * DAY);
    bench.seal();
    List<JobReport> before = jobs(bench);
    new Retention(bench.database, null, bench.clocks).turn();
    assertThat(sampleCount(bench, 1)).isEqualTo(2 * 720);

    new Retention(bench.database, 7 * DAY, bench.clocks).turn();

    assertThat(sampleCount(bench, 1)).isEqualTo(720);
    assertThat(sampleCount(bench, 2)).as("of a job that still runs").isEqualTo(720);
    assertThat(jobs(bench)).isEqualTo(before);
    assertThat(
            new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
                .waste(
                    AttemptFilter.all(Scope.ALL).during(T + HOUR, T + 3 * HOUR),
                    Division.of(Group.By.USER),
                    9)
                .total()
                .busyGpuSeconds())
        .isEqualTo(2 * 0.6 * 3_600);
    assertThat(
            new Charts(bench.database, bench.clocks)
                .series(Scope.ALL, 1, T, T + DAY, 1_000, 1)
                .orElseThrow()
                .gpus()
                .getFirst()
                .of(Metric.UTILIZATION_PERMILLE.figure()))
        .hasSize(8)
        .containsOnly(60.0);
    bench.send("g1", List.of(Bench.held(OLD, "g1", 0, T, T + 2 * HOUR - MINUTE)));
    assertThat(jobs(bench).getLast().utilizationPct()).as("after a late word").isEqualTo(60.0);
  }

  @Test
  void aPauseIsNoIdleStartOnceTheSamplesBeforeItAreGone() {
    bench.moveTo(T + 8 * HOUR);
    for (long ms = T; ms < T + 8 * HOUR; ms += 2 * HOUR) {
      bench.send(
          "g1",
          List.of(Bench.held(OLD, "g1", 0, T, null)),
          Bench.load("g1", 0, ms, ms + 2 * HOUR, ms == T + 2 * HOUR ? 0 : 950));
    }
    bench.send("g1", List.of(Bench.held(OLD, "g1", 0, T, T + 8 * HOUR)));
    bench.survey(OLD, JobState.COMPLETED, T, T + 8 * HOUR);
    run(bench, Bench.attempt("c", "2", "bob", null, 1), 1, T + 7 * DAY + 2 * HOUR, null);
    Jobs jobs =
        new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks);
    JobReport before = jobs.get(Scope.ALL, 1).orElseThrow();

    new Retention(bench.database, 7 * DAY, bench.clocks).turn();

    assertThat(sampleCount(bench, 1)).isEqualTo(3 * 720);
    assertThat(jobs.get(Scope.ALL, 1).orElseThrow().findings()).isEqualTo(before.findings());
  }

  @Test
  void movedChunksOutliveTheirKeysByAWeekAndAreMissedWithoutTheirStore() {
    Assumptions.assumeTrue(!Stores.chunks().equals(ChunkStore.NONE), "it runs with Cassandra");
    List<UUID> keys = new ArrayList<>();
    run(bench, OLD, 0, T, T + 2 * HOUR);
    try (Database without = Database.open(Stores.in(folder))) {
      assertThatThrownBy(() -> without.read(tables -> tables.chunks().list(1, 0, Long.MAX_VALUE)))
          .hasMessageContaining("set server.cassandra");
    }
    bench.moveTo(T + DAY);
    bench.ingest.finishWaiting();
    bench.database.write(tables -> tables.chunks().expire(1, T + DAY));
    bench.tidy();
    keys.addAll(bench.database.read(tables -> tables.moved().due(Long.MAX_VALUE)));
    assertThat(Stores.chunks().get(keys)).hasSize(2);

    bench.moveTo(T + 9 * DAY);
    bench.tidy();
    assertThatThrownBy(() -> Stores.chunks().get(keys)).hasMessageContaining("lacks samples");
    assertThat(bench.database.<List<UUID>>read(tables -> tables.moved().due(Long.MAX_VALUE)))
        .isEmpty();
  }

  @Test
  void workThatFailsCostsThoseInItsCommitNothing() throws Exception {
    record Numbered(int number) implements GroupCommit.Item {
      @Override
      public Set<Lock> locks() {
        return Set.of(Lock.onSpool("spool" + number));
      }

      boolean isNewTo(Tables tables) {
        return !tables
            .batches()
            .take(List.of(Batch.ofAllocations(List.of()).keyed("spool" + number, 0)))
            .isEmpty();
      }
    }
    GroupCommit<Numbered> commits =
        new GroupCommit<>(
            bench.database,
            (tables, group) ->
                group.forEach(
                    one -> {
                      assertThat(one.isNewTo(tables)).isTrue();
                      if (one.number() % 10 == 0) {
                        throw new Failure("refused");
                      }
                    }));
    List<Future<?>> results = new ArrayList<>();
    try (ExecutorService threads = Executors.newFixedThreadPool(16)) {
      for (int i = 0; i < 300; i++) {
        int number = i;
        results.add(threads.submit(() -> commits.write(new Numbered(number))));
      }
    }
    for (int i = 0; i < results.size(); i++) {
      assertThat(results.get(i).state())
          .isEqualTo(i % 10 == 0 ? Future.State.FAILED : Future.State.SUCCESS);
      assertThat(bench.database.<Boolean>change(new Numbered(i)::isNewTo)).isEqualTo(i % 10 == 0);
    }
  }
}
