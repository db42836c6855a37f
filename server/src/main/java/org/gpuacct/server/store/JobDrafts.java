package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.TimeRange;

/** All attempts of some jobs: read in two statements, changed in memory, and written in a few. */
public final class JobDrafts {
  private final Tables tables;
  private final Map<JobId, List<AttemptDraft>> jobs = new LinkedHashMap<>();
  private final Set<AttemptDraft> touched = new LinkedHashSet<>();

  public JobDrafts(Tables tables, Collection<JobId> ids) {
    this.tables = tables;
    List<JobId> distinct = ids.stream().distinct().toList();
    tables.locks().require(distinct.stream().map(Lock::onJob).toList());
    Iterator<List<AttemptRow>> found = tables.attempts().ofJobs(distinct).iterator();
    distinct.forEach(
        id ->
            jobs.put(
                id,
                found.next().stream()
                    .map(AttemptDraft::new)
                    .collect(Collectors.toCollection(ArrayList::new))));
    tables.allocations().fill(all());
  }

  public List<AttemptDraft> all() {
    return jobs.values().stream().flatMap(List::stream).toList();
  }

  /** Every run of every job that has had this id, oldest first. */
  public List<AttemptDraft> of(JobId job) {
    return requireNonNull(jobs.get(job)).stream()
        .sorted(Comparator.comparingLong(run -> run.startMs))
        .toList();
  }

  public AttemptDraft add(Attempt attempt, int number, long startMs) {
    AttemptDraft draft = new AttemptDraft(attempt, number, startMs);
    requireNonNull(jobs.get(draft.job)).add(draft);
    touched.add(draft);
    return draft;
  }

  /** Only those that were touched are saved, and they lose their roll-ups. */
  public void touch(AttemptDraft attempt) {
    touched.add(attempt);
  }

  /** Leaves an imported attempt with no allocations, for its agents' word to fill in. */
  public void removeImport(AttemptDraft attempt) {
    tables.imports().remove(attempt.id);
    attempt.forgetImport();
  }

  /** It leaves each allocation's total equal to the sum of the stored samples inside it. */
  public void save() {
    List<AttemptDraft> attempts = touched.stream().filter(AttemptDraft::isChanged).toList();
    List<AllocationDraft> allocations =
        touched.stream()
            .flatMap(attempt -> attempt.allocations.stream())
            .filter(AllocationDraft::isChanged)
            .toList();
    tables
        .locks()
        .require(
            tables
                .gpus()
                .nodeLocks(
                    allocations.stream()
                        .flatMap(one -> Stream.of(one.summed.gpuId(), one.gpuId))
                        .filter(Objects::nonNull)
                        .map(Objects::requireNonNull)
                        .distinct()
                        .toList()));
    tables
        .rollups()
        .dropOf(
            touched.stream().filter(attempt -> attempt.isRolledUp).map(AttemptDraft::id).toList());
    tables.clusters().addOf(attempts);
    tables.attempts().save(attempts);
    tables.allocations().save(allocations);
    tables
        .stalls()
        .recount(
            allocations.stream()
                .map(
                    one ->
                        new StallTable.Holder(
                            one.id, one.gpuId, one.held(), one.summed.stalledMs()))
                .toList());
    sumAgain(
        allocations.stream()
            .filter(one -> one.hasOtherSamples() && !isAllThatIsLeft(one))
            .toList());
  }

  /** Once its samples may be gone, the total is all that is left of them. */
  private boolean isAllThatIsLeft(AllocationDraft one) {
    return one.summed.isMeasured()
        && one.attempt.wasFinal
        && one.fromMs() < tables.chunks().expiredMs();
  }

  private void sumAgain(List<AllocationDraft> allocations) {
    Map<Long, RunningSum> sums = new LinkedHashMap<>();
    List<GpuSpan> spans = new ArrayList<>();
    List<Long> holders = new ArrayList<>();
    for (AllocationDraft one : allocations) {
      sums.put(
          one.id,
          RunningSum.from(one.startMs).plus(one.amendments.idleSamples(one.startMs, one.endMs)));
      if (one.gpuId != null) {
        for (TimeRange part : one.held()) {
          spans.add(new GpuSpan(one.gpuId, part.startMs(), part.endMs()));
          holders.add(one.id);
        }
      }
    }
    tables
        .chunks()
        .readAll(
            spans,
            (samples, span) ->
                sums.computeIfPresent(holders.get(span), (_, sum) -> sum.plus(samples)));
    for (AllocationDraft one : allocations) {
      if (one.isNew() && RunningSum.from(one.summedUntilMs()).equals(sums.get(one.id))) {
        sums.remove(one.id);
      }
    }
    tables.allocations().setSums(sums);
  }
}
