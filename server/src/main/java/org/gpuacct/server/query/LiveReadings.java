package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Live;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.GpuSpan;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** What GPUs are doing now, by their latest samples. */
record LiveReadings(Tables tables, long nowMs) {
  /** How far a job's readings look back. */
  static final int RECENT_STEPS = 30;

  private static final long STEP_MS = 10_000;

  /** A GPU whose samples count from a time on, and how long it has been idle. */
  record Asked(NodeTable.Node node, GpuTable.Sampled gpu, long fromMs, long idleMs) {}

  /** Gives each of the allocations its reading, or null if it has ended. */
  Function<AllocationRow, @Nullable Live> ofHeld(List<AllocationRow> rows, int steps) {
    List<AllocationRow> read =
        rows.stream().filter(row -> isHeld(row) && row.gpuId() != null).toList();
    List<GpuTable.Sampled> gpus =
        tables.gpus().sampled(read.stream().map(row -> requireNonNull(row.gpuId())).toList());
    Map<Long, NodeTable.Node> nodes =
        tables.nodes().byId(gpus.stream().map(GpuTable.Sampled::nodeId).distinct().toList());
    List<Asked> asked = new ArrayList<>();
    for (int i = 0; i < read.size(); i++) {
      AllocationRow row = read.get(i);
      asked.add(
          new Asked(
              requireNonNull(nodes.get(gpus.get(i).nodeId())),
              gpus.get(i),
              row.amendments().held(row.cardFromMs(), row.endMs()).getLast().startMs(),
              row.idleMs()));
    }
    Iterator<Live> lives = of(asked, steps).iterator();
    Map<Long, Live> byId = new HashMap<>();
    read.forEach(row -> byId.put(row.id(), lives.next()));
    return row -> isHeld(row) ? byId.getOrDefault(row.id(), Live.UNKNOWN) : null;
  }

  /** Each looks back so many steps. */
  List<Live> of(List<Asked> gpus, int steps) {
    List<List<Sample>> samples =
        Stream.<List<Sample>>generate(ArrayList::new).limit(gpus.size()).toList();
    tables
        .chunks()
        .readAll(
            gpus.stream()
                .map(
                    one ->
                        new GpuSpan(
                            one.gpu().card().id(),
                            Math.max(
                                one.fromMs(),
                                untilMs(one) - Math.max(steps * STEP_MS, one.node().intervalMs())),
                            untilMs(one)))
                .toList(),
            (some, place) -> samples.get(place).addAll(some));
    return IntStream.range(0, gpus.size())
        .mapToObj(i -> live(gpus.get(i), samples.get(i), steps))
        .toList();
  }

  private Live live(Asked one, List<Sample> samples, int steps) {
    if (one.gpu().latestMs() == 0) {
      return Live.UNKNOWN;
    }
    long untilMs = untilMs(one);
    List<@Nullable Double> recent = new ArrayList<>();
    for (long stepMs = untilMs - steps * STEP_MS; stepMs < untilMs; stepMs += STEP_MS) {
      recent.add(
          Rounding.tenths(
              Usage.of(Sample.within(samples, stepMs, stepMs + STEP_MS)).utilizationPct()));
    }
    return isStale(one)
        ? Live.stale(ageMs(one) / 1e3, recent)
        : Live.of(
            Usage.of(Sample.within(samples, untilMs - one.node().intervalMs(), untilMs)),
            ageMs(one) / 1e3,
            one.idleMs(),
            recent);
  }

  private static boolean isHeld(AllocationRow row) {
    return row.endMs() == AllocationRow.OPEN && !row.amendments().isAway();
  }

  private long ageMs(Asked one) {
    return Math.max(0, one.node().clockMs(nowMs) - one.gpu().latestMs());
  }

  private boolean isStale(Asked one) {
    return ageMs(one) > one.node().staleAfterMs();
  }

  private long untilMs(Asked one) {
    return isStale(one) ? one.node().clockMs(nowMs) : one.gpu().latestMs();
  }
}
