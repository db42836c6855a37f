package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Phase;
import org.gpuacct.protocol.format.Batch;

/**
 * Ties marks to the jobs that hold GPUs here. They cut no sample, so that they can change no
 * verdict.
 */
final class Marks {
  /** A job may mark before the ledger has heard of it. */
  private static final long PATIENCE_MS = 30_000;

  private static final int MOST_WAITING_USERS = 256;

  private record Waiting(MarkSocket.Line line, long sinceMs) {}

  private final Timeline timeline;
  private final Consumer<List<Batch.Mark>> report;
  private final Map<String, List<Waiting>> waitingByUser = new HashMap<>();
  private final Map<AttemptKey, Integer> counts = new HashMap<>();

  Marks(Timeline timeline, Consumer<List<Batch.Mark>> report) {
    this.timeline = timeline;
    this.report = report;
  }

  synchronized void add(String user, List<MarkSocket.Line> lines) {
    if (!lines.isEmpty() && waitingByUser.size() < MOST_WAITING_USERS) {
      List<Waiting> own = waitingByUser.computeIfAbsent(user, _ -> new ArrayList<>());
      lines.stream()
          .limit(Phase.MAX_PER_ATTEMPT - own.size())
          .forEach(line -> own.add(new Waiting(line, timeline.nowMs())));
    }
  }

  /** Only a job's owner can mark it. */
  synchronized void apply(List<Holding> holdings) {
    if (waitingByUser.isEmpty()) {
      return;
    }
    long nowMs = timeline.nowMs();
    List<Batch.Mark> marks = new ArrayList<>();
    for (Holding held : holdings) {
      AttemptKey key = held.attempt().key();
      List<Waiting> own = waitingByUser.getOrDefault(held.attempt().user(), new ArrayList<>());
      for (Waiting mark : own) {
        if (held.isJob(mark.line.job())
            && counts.merge(key, 1, Integer::sum) <= Phase.MAX_PER_ATTEMPT) {
          long atMs =
              Math.max(held.startMs(), Math.min(nowMs, timeline.fromWall(mark.line.atMs())));
          marks.add(new Batch.Mark(held.node(), Phase.mark(key, mark.line.name(), atMs)));
        }
      }
      own.removeIf(mark -> held.isJob(mark.line.job()));
    }
    waitingByUser.values().forEach(own -> own.removeIf(mark -> nowMs - mark.sinceMs > PATIENCE_MS));
    waitingByUser.values().removeIf(List::isEmpty);
    counts.keySet().retainAll(holdings.stream().map(held -> held.attempt().key()).toList());
    if (!marks.isEmpty()) {
      report.accept(marks);
    }
  }
}
