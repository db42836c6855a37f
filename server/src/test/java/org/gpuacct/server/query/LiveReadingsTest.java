package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LiveReadingsTest {
  private static final Attempt JOB = attempt("c", "1", "alice", null, 3);

  @TempDir Path folder;
  @AutoClose private Bench bench;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    bench.moveTo(T + 10 * MINUTE);
    long nowMs = bench.clocks.wallMs();
    bench.send(
        "n",
        IntStream.range(0, 3).mapToObj(gpu -> held(JOB, "n", gpu, T, null)).toList(),
        load("n", 0, T, nowMs, 800),
        load("n", 1, T, T + 7 * MINUTE, 500),
        load("n", 1, T + 7 * MINUTE, nowMs, 0),
        load("n", 2, T, nowMs, -1),
        load("n", 3, T, nowMs, 0));
  }

  private List<Live> live() {
    return new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
            .list(AttemptFilter.all(Scope.ALL), Listing.newest(9).of(true, null, 9))
            .getFirst()
            .gpus()
            .stream()
            .map(GpuReport::live)
            .toList();
  }

  private List<String> states() {
    return new Nodes(bench.database, bench.clocks).gpus(null).stream().map(NodeGpu::state).toList();
  }

  @Test
  void tellsBusyFromIdleFromUnmeasuredFromFree() {
    assertThat(live())
        .extracting(Live::utilizationPct, Live::idleSeconds, Live::powerWatts)
        .containsExactly(
            tuple(80.0, 0.0, 200.0), tuple(0.0, 180.0, 200.0), tuple(null, null, 200.0));
    assertThat(live().get(1).recentUtilizationPct())
        .containsExactlyElementsOf(
            Stream.concat(
                    Collections.nCopies(12, 50.0).stream(), Collections.nCopies(18, 0.0).stream())
                .toList());
    assertThat(states()).containsExactly("busy", "idle", "unmeasured", "free");
  }

  @Test
  void aReadingFromBeforeAJobDoesNotMakeItIdle() {
    bench.clocks.advance(5_000);
    bench.send(
        "n",
        List.of(held(attempt("c", "2", "bob", null, 1), "n", 3, T + 10 * MINUTE + 1_000, null)));

    assertThat(states().getLast()).isEqualTo("unmeasured");
  }

  /** C38. */
  @Test
  void aSilentNodeIsStaleAndItsSilenceIsNoIdleTime() {
    bench.moveTo(T + 12 * MINUTE);

    assertThat(live())
        .extracting(Live::stale, Live::ageSeconds, Live::utilizationPct, Live::idleSeconds)
        .containsOnly(tuple(true, 120.0, null, null));
    assertThat(live().getFirst().recentUtilizationPct().subList(17, 20))
        .containsExactly(80.0, null, null);
    assertThat(states()).containsOnly("stale");

    bench.moveTo(T + 13 * MINUTE);
    bench.send("n", List.of(), load("n", 1, T + 12 * MINUTE, T + 13 * MINUTE, 0));
    assertThat(live().get(1).idleSeconds()).isEqualTo(60);
    assertThat(states()).as("C15").containsExactly("sick", "idle", "sick", "sick");
  }

  @Test
  void aLateBusySampleShortensTheIdleSpell() {
    bench.moveTo(T + 11 * MINUTE);
    bench.send("n", List.of(), load("n", 1, T + 10 * MINUTE + 30_000, T + 11 * MINUTE, 0));
    assertThat(live().get(1).idleSeconds()).isEqualTo(210);

    bench.send("n", List.of(), load("n", 1, T + 10 * MINUTE, T + 10 * MINUTE + 30_000, 900));
    assertThat(live().get(1).idleSeconds()).isEqualTo(30);
  }

  @Test
  void aNodeThatIsHeardAndReadsNothingIsSick() {
    bench.moveTo(T + 12 * MINUTE);
    for (String node : List.of("n", "without-driver")) {
      bench.ingest.accept(
          Sender.LOCAL, new Shipment(node, "c", 10_000, bench.clocks.wallMs(), List.of()));
    }

    assertThat(states()).hasSize(5).containsOnly("sick");
  }

  @Test
  void aWrongClockMakesANodeNeitherStaleNorFresh() {
    long aheadMs = T + 70 * MINUTE;
    bench.ingest.accept(
        Sender.LOCAL,
        new Shipment(
            "n",
            "c",
            10_000,
            aheadMs,
            List.of(
                new Batch(
                        "other",
                        0,
                        List.of(load("n", 0, aheadMs - MINUTE, aheadMs, 800)),
                        List.of())
                    .encode())));
    assertThat(live().getFirst().ageSeconds()).isZero();

    bench.clocks.advance(MINUTE);
    assertThat(live().getFirst().stale()).isTrue();
  }
}
