package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.nio.file.Path;
import java.util.List;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.Gap;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeStatusesTest {
  @TempDir Path folder;
  @AutoClose private Bench bench;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    bench.survey();
  }

  private void list(SchedulerNode... nodes) {
    bench.ingest.accept(Sender.LOCAL, new NodeList("c", List.of(nodes)));
  }

  private static SchedulerNode up(String name, int gpus) {
    return new SchedulerNode(name, "idle", true, gpus);
  }

  private void hear(String node, int gpus, boolean isCountFinal, boolean isPaused) {
    bench.ingest.accept(
        Sender.LOCAL, new Shipment(node, "c", 10_000, bench.clocks.wallMs(), List.of()));
    bench.ingest.accept(
        Sender.LOCAL, new AgentStatus(node, "1.0", null, gpus, gpus, isCountFinal, isPaused));
  }

  private List<NodeStatus> nodes() {
    return new NodeStatuses(bench.database, bench.clocks).since(null, Scope.ALL);
  }

  private JobReport job(String id) {
    return new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
        .find(Scope.ALL, id, null)
        .getFirst();
  }

  private List<String> faults() {
    return new Nodes(bench.database, bench.clocks)
        .faults(0, Long.MAX_VALUE, null).stream().map(hit -> hit.fault().text()).toList();
  }

  private boolean wasMailed(String subject) {
    return bench
        .database
        .read(tables -> tables.messages().latest("notice " + subject, 0))
        .isPresent();
  }

  @Test
  void onlyANodeThatGetsJobsNeedsAnAgentAndAHostWithoutGpusIsNotListed() {
    hear("quiet", 2, true, false);
    bench.clocks.advance(MINUTE);
    list(up("bare", 2), up("good", 2), new SchedulerNode("off", "idle~", false, 2), up("quiet", 2));
    hear("good.example.org", 2, true, false);
    hear("head", 0, true, false);

    assertThat(nodes())
        .extracting(NodeStatus::node, NodeStatus::gpusSeen, NodeStatus::problem)
        .containsExactly(
            tuple("bare", null, "no_agent"),
            tuple("good", 2, null),
            tuple("off", null, null),
            tuple("quiet", 2, "silent"));
  }

  @Test
  void aMissingCardIsOneFaultAndOneMailOnceTheDriversHaveStarted() {
    list(up("n", 8));
    hear("n", 0, false, false);
    assertThat(faults()).isEmpty();

    for (int hour = 0; hour < 3; hour++) {
      hear("n", 7, true, false);
      list(up("n", 8));
      bench.clocks.advance(HOUR);
    }

    assertThat(faults()).containsExactly("the drivers show 7 of 8 GPUs");
    assertThat(wasMailed("n has 7 of 8 GPUs")).isTrue();
    hear("n", 8, true, false);
    assertThat(nodes()).extracting(NodeStatus::problem).containsOnlyNulls();
  }

  @Test
  void aCardThatTheSchedulerForgetsTooIsMissedForADay() {
    hear("n", 8, true, false);
    list(up("n", 7));
    hear("n", 7, true, false);
    assertThat(nodes())
        .extracting(NodeStatus::detail)
        .containsExactly("the drivers show 7 of 8 GPUs");

    bench.clocks.advance(25 * HOUR);
    hear("n", 7, true, false);

    assertThat(nodes()).extracting(NodeStatus::problem).containsOnlyNulls();
  }

  @Test
  void aJobNamesTheNodesThatDidNotMeasureItAndTheNextGoodJobClearsANode() {
    Attempt spread = attempt("c", "1", "alice", null, 4).withCounts(4, 3);
    list(up("bare", 2), up("good", 2), up("hookless", 2));
    bench.moveTo(T + 10 * MINUTE);
    bench.send(
        "good",
        List.of(held(spread, "good", 0, T, T + 10 * MINUTE)),
        load("good", 0, T, T + 10 * MINUTE, 500));
    bench.survey(
        new JobFacts(spread, "n", JobState.COMPLETED, T, T + 10 * MINUTE)
            .on(List.of("bare", "good", "hookless")));
    hear("good", 2, true, false);
    hear("hookless", 2, true, false);

    assertThat(job("1").unmeasured()).extracting(Gap::node).containsExactly("bare", "hookless");
    assertThat(Caveats.of(job("1"))).contains("Unmeasured on bare: no agent has reported from it.");
    assertThat(nodes())
        .extracting(NodeStatus::gpuSeconds, NodeStatus::measuredPct, NodeStatus::problem)
        .containsExactly(
            tuple(900.0, 0.0, "no_agent"),
            tuple(600.0, 100.0, null),
            tuple(900.0, 0.0, "unmeasured"));

    bench.moveTo(T + 15 * MINUTE);
    bench.send(
        "hookless",
        List.of(held(attempt("c", "2", "bob", null, 1), "hookless", 0, T + 10 * MINUTE, null)),
        load("hookless", 0, T + 10 * MINUTE, T + 15 * MINUTE, 0));

    assertThat(nodes().getLast())
        .extracting(NodeStatus::measuredPct, NodeStatus::problem)
        .containsExactly(25.0, null);
  }

  @Test
  void aResizedJobCountsTheGpusThatItGaveBackOnlyUntilThen() {
    Attempt resized = attempt("c", "1", "alice", null, 3).withCounts(3, 3);
    bench.moveTo(T + HOUR);
    bench.send("b", List.of(held(resized, "b", 0, T, T + 10 * MINUTE)));
    // Nodes b and c were given back after ten minutes, and only b has an agent.
    bench.survey(
        new JobFacts(
            resized,
            "n",
            JobState.COMPLETED,
            T,
            T + HOUR,
            true,
            null,
            List.of("a", "b", "c"),
            100 * MINUTE,
            null,
            null,
            null));

    assertThat(job("1").gpuSeconds()).isEqualTo(80 * 60);
  }

  @Test
  void aDrainedNodesGpuIsNotFreeAndAPausedOneIsNotSick() {
    bench.moveTo(T + MINUTE);
    hear("n", 1, true, false);
    bench.send("n", List.of(), load("n", 0, T, T + MINUTE, 0));
    Nodes gpus = new Nodes(bench.database, bench.clocks);

    list(new SchedulerNode("n", "drained", false, 1));
    assertThat(gpus.gpus(null)).extracting(NodeGpu::state).containsExactly("drained");
    bench.clocks.advance(MINUTE);
    hear("n", 1, false, true);
    assertThat(gpus.gpus(null)).extracting(NodeGpu::state).containsExactly("paused");
  }
}
