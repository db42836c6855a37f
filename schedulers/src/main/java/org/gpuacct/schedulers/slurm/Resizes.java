package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.jspecify.annotations.Nullable;

/** The accounting has a row for each size that a job has had. All but the last are RESIZING. */
final class Resizes {
  private static final long ROUNDING_MS = 2_000;

  private Resizes() {}

  static boolean isResized(String state) {
    return state.equalsIgnoreCase("RESIZING");
  }

  /**
   * Whether a row may follow a resize, which is its submit time. Its start is that time too or, in
   * Slurm 22.05, the job's.
   */
  static boolean mayFollowOne(@Nullable Long submitMs, long startMs) {
    return submitMs == null || submitMs >= startMs;
  }

  /** Whether a row is the next after one that is RESIZING. */
  private static boolean follows(JobFacts resized, JobFacts row) {
    AttemptKey key = row.attempt().key();
    long resizeMs = requireNonNullElse(resized.endMs(), 0L);
    return key.rawId().equals(resized.attempt().key().rawId())
        && row.attempt().user().equals(resized.attempt().user())
        && (row.startMs() == resized.startMs() || Math.abs(row.startMs() - resizeMs) <= ROUNDING_MS)
        && (key.submitMs() == null || Math.abs(key.submitMs() - resizeMs) <= ROUNDING_MS);
  }

  /** The run that both are of, with the most GPUs that it had. */
  private static JobFacts join(JobFacts resized, JobFacts next) {
    long resizeMs = requireNonNull(resized.endMs());
    long untilMs = Math.max(resizeMs, requireNonNullElse(next.endMs(), resizeMs));
    int before = resized.attempt().gpuCount();
    int most = Math.max(before, next.attempt().gpuCount());
    return new JobFacts(
        resized
            .attempt()
            .withCounts(most, Math.max(resized.attempt().nodeCount(), next.attempt().nodeCount())),
        next.name(),
        next.state(),
        resized.startMs(),
        next.endMs(),
        true,
        null,
        Stream.concat(resized.nodes().stream(), next.nodes().stream()).distinct().toList(),
        resized.returnedGpuMs()
            + (most - before) * (resizeMs - resized.startMs())
            + (most - next.attempt().gpuCount()) * (untilMs - resizeMs),
        next.suspension(),
        next.exitCode(),
        resized.queued());
  }

  /**
   * Slurm 26.05 gives a RESIZING row the nodes from before the resize, and the resources from after
   * it.
   */
  static int gpuCount(String tres, int nodeCount) {
    int counted = Tres.nodes(tres);
    return counted > 0 && nodeCount > counted
        ? Tres.allocatedGpus(tres) * nodeCount / counted
        : Tres.allocatedGpus(tres);
  }

  /**
   * Joins the rows of each run. One that is still RESIZING after that has not ended.
   *
   * @param merge takes the joined facts and the later row, and gives the row that stands for both
   */
  static <T> List<T> chain(
      List<T> rows,
      Function<T, JobFacts> facts,
      Predicate<T> isResized,
      BiFunction<JobFacts, T, T> merge) {
    List<T> runs = new ArrayList<>();
    Map<String, Integer> open = new HashMap<>();
    Comparator<T> byEnd =
        Comparator.comparingLong(
            row -> requireNonNullElse(facts.apply(row).endMs(), Long.MAX_VALUE));
    for (T row : rows.stream().sorted(byEnd.thenComparing(row -> !isResized.test(row))).toList()) {
      AttemptKey key = facts.apply(row).attempt().key();
      String job = key.cluster() + " " + key.rawId();
      Integer at = open.remove(job);
      if (at != null && follows(facts.apply(runs.get(at)), facts.apply(row))) {
        runs.set(at, merge.apply(join(facts.apply(runs.get(at)), facts.apply(row)), row));
      } else {
        at = runs.size();
        runs.add(row);
      }
      if (isResized.test(row)) {
        open.put(job, at);
      }
    }
    return runs;
  }
}
