package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.format.Chunk;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.report.HeldGpu;
import org.gpuacct.core.report.JobHeading;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Live;
import org.gpuacct.core.report.Summary;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The jobs that a caller may see. Someone else's job is answered like one that does not exist. */
public final class Jobs {
  public static final int MAX_LISTED = 10_000;

  /**
   * While samples keep coming, a running job counts up to the last, so its newest span is no gap.
   */
  private static final long FRESH_MS = 30_000;

  private final Database database;
  private final Clocks clocks;

  private final Reviews reviews;

  public Jobs(Database database, Reviews reviews, Clocks clocks) {
    this.reviews = reviews;
    this.database = database;
    this.clocks = clocks;
  }

  public List<JobReport> list(AttemptFilter filter, int limit) {
    return database.read(tables -> reports(tables, tables.attempts().list(filter, limit), false));
  }

  /** With what each of their GPUs is doing now. */
  public List<JobReport> running(AttemptFilter filter, int limit) {
    return database.read(tables -> reports(tables, tables.attempts().running(filter, limit), true));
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
          List<JobReport> reports = reports(tables, parts, parts.size() == 1);
          return parts.size() == 1
              ? List.of(reviews.add(tables, parts.getFirst(), reports.getFirst(), clocks.wallMs()))
              : reports;
        });
  }

  public static List<AttemptRow> parts(
      Tables tables, Scope scope, String job, @Nullable Integer attempt) {
    List<AttemptRow> newestFirst = tables.attempts().named(job, scope, MAX_LISTED);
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
  public Optional<byte[]> samples(Scope scope, long recordId, String uuid) {
    return database.read(
        tables ->
            tables
                .attempts()
                .get(recordId, scope)
                .flatMap(
                    _ ->
                        tables.allocations().of(recordId).stream()
                            .filter(row -> uuid.equals(row.uuid()))
                            .findFirst())
                .map(
                    row -> {
                      Encoder chunks = new Encoder();
                      tables
                          .chunks()
                          .read(
                              requireNonNull(row.gpuId()),
                              row.fromMs(),
                              row.endMs(),
                              samples -> chunks.bytes(Chunk.encode(samples)));
                      return chunks.toBytes();
                    }));
  }

  private static void refuseIfAmbiguous(String job, List<AttemptRow> newestFirst) {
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
      throw new Refusal(
          Refusal.CONFLICT,
          "there is a job "
              + job
              + " on "
              + String.join(" and on ", candidates.values())
              + "; choose one with --cluster");
    }
  }

  /** Ids are reused, by other users too. */
  private static boolean isSameJob(AttemptRow newest, AttemptRow row) {
    return newest.userName().equals(row.userName())
        && Objects.equals(newest.parent(), row.parent());
  }

  private List<JobReport> reports(Tables tables, List<AttemptRow> attempts, boolean isLive) {
    long nowMs = clocks.wallMs();
    Present present = new Present(tables, nowMs);
    return attempts.stream()
        .map(attempt -> report(tables, attempt, nowMs, row -> isLive ? present.of(row) : null))
        .toList();
  }

  /** The totals behind an attempt's report. */
  public static Summary summary(AttemptRow attempt, List<AllocationRow> rows, long nowMs) {
    long elapsedMs = Math.max(0, requireNonNullElse(attempt.endMs(), nowMs) - attempt.startMs());
    return Summary.of(held(rows, nowMs, _ -> null)).plusUnseen(attempt.unseenGpus(rows), elapsedMs);
  }

  private static List<HeldGpu> held(
      List<AllocationRow> rows, long nowMs, Function<AllocationRow, @Nullable Live> live) {
    return rows.stream()
        .map(
            row ->
                new HeldGpu(
                    row.node(),
                    row.gpuIndex(),
                    row.uuid(),
                    row.model(),
                    row.part(),
                    Math.max(0, heldUntilMs(row, nowMs) - row.startMs()),
                    row.usage(),
                    live.apply(row)))
        .toList();
  }

  static JobReport report(
      Tables tables, AttemptRow attempt, long nowMs, Function<AllocationRow, @Nullable Live> live) {
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    long othersMs = tables.unassigned().msOnGpusOf(attempt.id());
    JobHeading heading =
        new JobHeading(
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
            requireNonNullElse(attempt.endMs(), nowMs),
            attempt.isFinal());
    return JobReport.of(
        heading,
        held(rows, nowMs, live),
        attempt.unseenGpus(rows),
        othersMs,
        tables.faults().of(attempt.id()));
  }

  static long heldUntilMs(AllocationRow row, long nowMs) {
    if (row.endMs() != AllocationRow.OPEN) {
      return row.endMs();
    }
    return row.summedUntilMs() > row.startMs()
            && nowMs - row.summedUntilMs()
                < Math.max(FRESH_MS, NodeTable.staleAfterMs(row.intervalMs()))
        ? row.summedUntilMs()
        : nowMs;
  }
}
