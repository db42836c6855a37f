package org.gpuacct.server.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.ChunkTable;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(
    named = "store",
    matches = "postgres|cassandra",
    disabledReason = "SQLite has one server")
class TwoServersTest {
  @TempDir Path folder;
  @AutoClose private Bench first;
  @AutoClose private Bench second;

  @BeforeEach
  void open() {
    first = new Bench(folder);
    second = new Bench(folder);
  }

  @Test
  void samplesWaitForNoOtherNodeNorForTheirJobNorForThePolicy() {
    Attempt wide = attempt("c", "1", "alice", null, 2);
    first.send("a", List.of(held(wide, "a", 0, T, null)));
    second.send("b", List.of(held(wide, "b", 0, T, null)));
    Shipment samples =
        new Shipment(
            "b",
            "c",
            10_000,
            T,
            List.of(
                new Batch("more", 0, List.of(load("b", 0, T, T + MINUTE, 500)), List.of())
                    .encode()));

    first.database.write(
        List.of(Lock.SITE, Lock.onCluster("c"), Lock.onNode("a"), Lock.onJob(JobId.of(wide.key()))),
        tables -> {
          tables.clusters().stewardSpoke("c", T);
          CompletableFuture.runAsync(() -> second.ingest.accept(Sender.LOCAL, samples))
              .orTimeout(1, TimeUnit.MINUTES)
              .join();
        });

    assertThat(allocations())
        .extracting(row -> row.summed().measuredMs())
        .containsExactly(0L, MINUTE);
  }

  @Test
  void anEndFromTheStewardAndTheNodesSamplesMeetInAnyOrder() {
    for (int job = 0; job < 40; job++) {
      Attempt own = attempt("c", "" + job, "alice", null, 1);
      long startMs = T + job * 10L * MINUTE;
      first.send(
          "a",
          List.of(held(own, "a", 0, startMs, null)),
          load("a", 0, startMs, startMs + MINUTE, 500));
      CompletableFuture<Void> end =
          CompletableFuture.runAsync(
              () ->
                  second.survey(
                      new JobFacts(
                          own, "name", JobState.COMPLETED, startMs, startMs + 2 * MINUTE)));
      first.send("a", List.of(), load("a", 0, startMs + MINUTE, startMs + 3 * MINUTE, 500));
      end.join();
    }
    assertThat(allocations()).hasSize(40).allMatch(row -> row.summed().measuredMs() == 2 * MINUTE);
  }

  @Test
  void eachSealsTheNodesThatItHeardLastAndTheLeaderTheSilentOnes() {
    assertThat(first.database.leads()).isTrue();
    second.send("silent", List.of(), load("silent", 0, T, T + MINUTE, 500));
    first.moveTo(T + 2 * HOUR);
    second.moveTo(T + 2 * HOUR);
    first.send("a", List.of(), load("a", 0, T, T + MINUTE, 500));
    second.send("b", List.of(), load("b", 0, T, T + MINUTE, 500));

    first.seal();
    assertThat(unsealed()).containsExactly("b");
    second.seal();
    assertThat(unsealed()).isEmpty();
  }

  @Test
  void aTokenThatOneRevokesEndsAtTheOtherWithinASecond() {
    Tokens own = new Tokens(first.database, first.clocks);
    Token token =
        own.create(
            "nodes", Token.Role.NODE, "c", null, new ServerAddress("http://127.0.0.1:1", null));
    Access other =
        new Access(
            second.database,
            new Tokens(second.database, second.clocks),
            List.of(),
            () -> null,
            second.clocks);
    assertThat(other.asSender("Bearer " + token.secret(), "a")).isPresent();

    own.revoke("nodes");
    second.moveTo(T + 1_000);
    assertThatThrownBy(() -> other.asSender("Bearer " + token.secret(), "a"))
        .hasMessageContaining("has been revoked");
  }

  private List<String> unsealed() {
    return first
        .database
        .read(tables -> tables.chunks().due(tables.nodes().heardSince(0), T + 2 * HOUR))
        .stream()
        .map(ChunkTable.Due::node)
        .toList();
  }

  private List<AllocationRow> allocations() {
    List<AllocationRow> all = new ArrayList<>();
    first.database.read(
        tables -> {
          tables.search().forEach(AttemptFilter.all(Scope.ALL), (_, rows) -> all.addAll(rows));
          return true;
        });
    return all.stream().sorted(Comparator.comparing(AllocationRow::node)).toList();
  }
}
