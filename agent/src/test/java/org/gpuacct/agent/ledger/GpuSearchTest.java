package org.gpuacct.agent.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.TimeRange;
import org.gpuacct.schedulers.NodeScheduler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A job that was given one of two GPUs, and no particular one. Process 1 is its own, and 3 may be.
 */
class GpuSearchTest {
  private static final Gpu FIRST = new Gpu("GPU-0", "model", 0, null);
  private static final Gpu SECOND = new Gpu("GPU-1", "model", 1, null);

  private final GpuSearch search = new GpuSearch();
  private Holding held =
      Holding.of(
          new Attempt(new AttemptKey("c", "1", 0, null), "1", null, "alice", null, null, 1, 1),
          "n",
          0,
          List.of(new NodeScheduler.Device("0", NodeScheduler.Device.ANY)),
          true);

  private Allocation look(long atMs, List<Long> onFirst, List<Long> onSecond) {
    Map<Gpu, List<Long>> processes = new LinkedHashMap<>();
    processes.put(FIRST, onFirst);
    processes.put(SECOND, onSecond);
    held =
        search.look(
            held, new GpuSearch.Observation(processes, Set.of(1L), Set.of(3L), _ -> false, atMs));
    return held.allocations(null, false).getFirst();
  }

  @Test
  void aFreeCardStandsInUntilTheJobTakesOne() {
    assertThat(look(500, List.of(), List.of()).gpu()).isEqualTo(FIRST);
    assertThat(look(5_000, List.of(2L), List.of()).gpu()).isEqualTo(SECOND);
    look(10_000, List.of(), List.of());

    Allocation found = look(15_000, List.of(1L), List.of());

    assertThat(found.gpu()).isEqualTo(FIRST);
    assertThat(found.countsFromMs()).isEqualTo(10_000);
    assertThat(found.amendments().unused()).containsExactly(new TimeRange(0, 10_000));
    assertThat(look(20_000, List.of(2L), List.of())).isEqualTo(found);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 3})
  void whileItMayWorkBesideAnotherNothingIsKnown(long process) {
    look(500, List.of(), List.of());
    look(5_000, List.of(), List.of(2L));

    assertThat(look(10_000, List.of(), List.of(2L, process)).gpu()).isNull();
    assertThat(look(15_000, List.of(), List.of(2L)).countsFromMs()).isEqualTo(15_000);
    assertThat(look(20_000, List.of(2L), List.of()).amendments().unused())
        .containsExactly(new TimeRange(0, 5_000), new TimeRange(15_000, 20_000));
  }
}
