package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Chunk;
import org.gpuacct.protocol.format.Encoder;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.Live;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The jobs that a caller may see. Someone else's job is answered like one that does not exist. */
public final class Jobs {

  public static final int MAX_ATTEMPTS = 100;

  private final Database database;
  private final Clocks clocks;

  private final JobReviewer reviewer;

  public Jobs(Database database, JobReviewer reviewer, Clocks clocks) {
    this.reviewer = reviewer;
    this.database = database;
    this.clocks = clocks;
  }

  /** A list of running jobs tells what each of their GPUs is doing now. */
  public List<JobReport> list(AttemptFilter filter, Listing page) {
    return database.read(
        tables -> {
          checkAfter(tables, filter, page);
          return reports(
              tables, tables.search().list(filter, page), Boolean.TRUE.equals(page.running()));
        });
  }

  /** All that run, with only their totals and their GPUs' latest readings. */
  public List<JobReport> runningNow(Scope scope) {
    long nowMs = clocks.wallMs();
    return database.read(
        tables -> {
          List<Map.Entry<AttemptRow, List<AllocationRow>>> running = new ArrayList<>();
          tables
              .search()
              .forEach(
                  AttemptFilter.all(scope),
                  Listing.newest(1).of(true, null, Integer.MAX_VALUE),
                  (attempt, rows) -> running.add(Map.entry(attempt, rows)));
          Function<AllocationRow, @Nullable Live> live =
              new LiveReadings(tables, nowMs)
                  .ofHeld(running.stream().flatMap(job -> job.getValue().stream()).toList(), 0);
          return running.reversed().stream()
              .map(job -> totals(job.getKey(), job.getValue(), nowMs, live))
              .toList();
        });
  }

  static void checkAfter(Tables tables, AttemptFilter filter, Listing page) {
    if (page.after() != null && tables.search().get(page.after(), filter.scope()).isEmpty()) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "the parameter after must be the record_id of a job in the list");
    }
  }

  /** The same list with each job's part inside the filter's period, by which it is then sorted. */
  public List<JobsInPeriod.Row> listInPeriod(AttemptFilter filter, Listing page) {
    return new JobsInPeriod(database, clocks).list(filter, page);
  }

  /** Adds its findings to a job of a list. */
  public JobReport reviewed(JobReport job) {
    return database.read(
        tables ->
            reviewer.add(
                tables,
                tables.attempts().get(requireNonNull(job.recordId())).orElseThrow(),
                job,
                clocks.wallMs()));
  }

  /** Every attempt of the same job, oldest first. */
  public List<JobReport> attemptsOf(Scope scope, JobReport job) {
    return database.read(
        tables -> {
          AttemptRow own = tables.attempts().get(requireNonNull(job.recordId())).orElseThrow();
          return reports(
              tables,
              tables
                  .search()
                  .named(own.label(), scope.inCluster(own.cluster()), MAX_ATTEMPTS)
                  .reversed()
                  .stream()
                  .filter(row -> row.label().equals(own.label()) && isSameJob(own, row))
                  .toList(),
              false);
        });
  }

  /** One attempt with its findings, even if a newer job has its id by now. */
  public Optional<JobReport> get(Scope scope, long recordId) {
    return database.read(
        tables -> tables.search().get(recordId, scope).map(row -> whole(tables, row)));
  }

  /**
   * The newest job that goes by an id; for an array or a composite job, each of its parts.
   *
   * @param attempt the attempt's number, or null for the latest
   */
  public List<JobReport> find(Scope scope, String job, @Nullable Integer attempt) {
    return database.read(
        tables -> {
          List<AttemptRow> parts = parts(tables, scope, job, attempt);
          return parts.size() == 1
              ? List.of(whole(tables, parts.getFirst()))
              : reports(tables, parts, false);
        });
  }

  public static List<AttemptRow> parts(
      Tables tables, Scope scope, String job, @Nullable Integer attempt) {
    List<AttemptRow> newestFirst = tables.search().named(job, scope, Limits.MAX_LISTED);
    refuseIfAmbiguous(job, newestFirst);
    Map<String, AttemptRow> parts = new LinkedHashMap<>();
    for (AttemptRow row : newestFirst) {
      if (isSameJob(newestFirst.getFirst(), row) && (attempt == null || attempt == row.number())) {
        parts.putIfAbsent(row.label(), row);
      }
    }
    return List.copyOf(parts.values());
  }

  /** The samples of one of an attempt's GPUs, as a run of chunks. */
  public Optional<byte[]> samples(
      Scope scope, long recordId, String uuid, long sinceMs, long untilMs) {
    return database.read(
        tables ->
            tables
                .search()
                .get(recordId, scope)
                .flatMap(_ -> allocation(tables, recordId, uuid))
                .map(
                    row -> {
                      Encoder chunks = new Encoder();
                      tables
                          .held()
                          .read(
                              row,
                              sinceMs,
                              untilMs,
                              samples -> chunks.bytes(Chunk.encode(samples)));
                      return chunks.toBytes();
                    }));
  }

  /** The same for the job object's GPU at a position: those that reach into a period, whole. */
  public List<Sample> samples(JobReport job, int position, long sinceMs, long untilMs) {
    String uuid = job.gpus().get(position).uuid();
    return uuid == null
        ? List.of()
        : database.read(
            tables ->
                allocation(tables, requireNonNull(job.recordId()), uuid)
                    .map(row -> tables.held().overlapping(row, sinceMs, untilMs))
                    .orElse(List.of()));
  }

  private static Optional<AllocationRow> allocation(Tables tables, long recordId, String uuid) {
    return tables.allocations().of(recordId).stream()
        .filter(row -> uuid.equals(row.uuid()))
        .findFirst();
  }

  private JobReport whole(Tables tables, AttemptRow attempt) {
    return reviewer
        .add(tables, attempt, reports(tables, List.of(attempt), true).getFirst(), clocks.wallMs())
        .withPhases(PhaseFigures.of(tables, attempt, clocks.wallMs()));
  }

  static void refuseIfAmbiguous(String job, List<AttemptRow> newestFirst) {
    Map<String, String> candidates = new TreeMap<>();
    newestFirst.forEach(
        row ->
            candidates.putIfAbsent(
                row.cluster(),
                "%s (%s, %s, started %s)"
                    .formatted(
                        row.cluster(),
                        row.userName(),
                        row.state().word(),
                        Units.toSecond(row.startMs()))));
    if (candidates.size() > 1) {
      throw new Rejection(
          Rejection.Reason.CONFLICT,
          "there is a job "
              + job
              + " on "
              + String.join(" and on ", candidates.values())
              + "; choose one with --cluster");
    }
  }

  /** Ids are reused, by other users too. */
  static boolean isSameJob(AttemptRow newest, AttemptRow row) {
    return newest.userName().equals(row.userName())
        && Objects.equals(newest.parent(), row.parent());
  }

  private List<JobReport> reports(Tables tables, List<AttemptRow> attempts, boolean isLive) {
    long nowMs = clocks.wallMs();
    return attempts.stream().map(attempt -> report(tables, attempt, nowMs, isLive)).toList();
  }

  /** The totals behind an attempt's report. */
  public static Summary summary(AttemptRow attempt, List<AllocationRow> rows, long nowMs) {
    return HeldGpu.sum(held(rows, nowMs, _ -> null)).plus(rest(attempt, rows, nowMs));
  }

  /** The GPUs that have no row of their own: no node told of them, or a record has their sum. */
  private static Summary rest(AttemptRow attempt, List<AllocationRow> rows, long nowMs) {
    long elapsedMs = Math.max(0, attempt.untilMs(nowMs) - attempt.startMs());
    return rows.stream()
        .filter(AllocationRow::isRecorded)
        .map(
            row ->
                new Summary(
                    row.counted(),
                    Usage.weighted(row.heldMs(nowMs), row.share()),
                    row.usage(nowMs).weighted(row.share())))
        .reduce(Summary::plus)
        .orElse(
            new Summary(
                attempt.unseenGpus(rows),
                Usage.weighted(elapsedMs, attempt.meanUnseenGpus(rows)),
                attempt.unseenUsage(rows, elapsedMs, nowMs)));
  }

  private static List<HeldGpu> held(
      List<AllocationRow> rows, long nowMs, Function<AllocationRow, @Nullable Live> live) {
    return rows.stream()
        .filter(row -> !row.isRecorded())
        .map(
            row ->
                new HeldGpu(
                    row.node(),
                    row.gpuIndex(),
                    row.uuid(),
                    row.model(),
                    row.part(),
                    row.heldMs(nowMs),
                    row.usage(nowMs),
                    live.apply(row)))
        .toList();
  }

  static JobReport report(Tables tables, AttemptRow attempt, long nowMs, boolean isLive) {
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    Function<AllocationRow, @Nullable Live> live =
        isLive
            ? new LiveReadings(tables, nowMs).ofHeld(rows, LiveReadings.RECENT_STEPS)
            : _ -> null;
    List<FaultReport> faults = tables.faults().of(attempt.id());
    return JobReport.of(
        heading(attempt, nowMs),
        held(rows, nowMs, live),
        rest(attempt, rows, nowMs),
        tables.unassigned().msOnGpusOf(attempt.id()),
        faults,
        new Gaps(tables, nowMs).of(attempt, rows, faults));
  }

  /** Only what follows from its own rows. */
  static JobReport totals(AttemptRow attempt, List<AllocationRow> rows, long nowMs) {
    return totals(attempt, rows, nowMs, _ -> null);
  }

  private static JobReport totals(
      AttemptRow attempt,
      List<AllocationRow> rows,
      long nowMs,
      Function<AllocationRow, @Nullable Live> live) {
    return JobReport.of(
        heading(attempt, nowMs),
        held(rows, nowMs, live),
        rest(attempt, rows, nowMs),
        0,
        List.of(),
        List.of());
  }

  private static JobHeading heading(AttemptRow attempt, long nowMs) {
    return new JobHeading(
        attempt.id(),
        attempt.cluster(),
        attempt.label(),
        attempt.number(),
        attempt.name(),
        attempt.userName(),
        attempt.account(),
        attempt.partitionName(),
        attempt.state(),
        attempt.startMs(),
        attempt.untilMs(nowMs),
        attempt.isFinal(),
        attempt.isImported(),
        attempt.suspendedMs() != null,
        new JobHeading.Submission(attempt.parent(), attempt.submitMs(), attempt.exitCode()));
  }
}
