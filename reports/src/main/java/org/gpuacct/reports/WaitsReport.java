package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * How long the attempts that started in a period had waited.
 *
 * @param estimated whether some of the time held during waits was taken to be spread evenly
 */
public record WaitsReport(
    Instant since,
    Instant until,
    @Nullable String period,
    List<String> by,
    boolean simulated,
    boolean estimated,
    List<Row> rows,
    Row total,
    List<String> notes) {
  /**
   * One group's.
   *
   * @param jobs those whose wait is known
   * @param jobsFromSubmit those among them whose wait counts from the submit
   * @param idleWhileWaitingGpuSeconds held and idle in the partition while a job waited for it
   * @param freeWhileWaitingGpuSeconds available and held by nobody meanwhile
   */
  public record Row(
      @Nullable String period,
      @Nullable String cluster,
      @Nullable String partition,
      @Nullable String model,
      @Nullable String account,
      @Nullable String user,
      @Nullable String size,
      int jobs,
      int jobsFromSubmit,
      int jobsWithUnknownWait,
      @Nullable Double medianSeconds,
      @Nullable Double p90Seconds,
      @Nullable Double waitingGpuSeconds,
      @Nullable Double idleWhileWaitingGpuSeconds,
      @Nullable Double freeWhileWaitingGpuSeconds) {
    public Group group() {
      return new Group(
          period, cluster, account, user, partition, model, null, null, size, null, null);
    }
  }

  public List<Row> lines() {
    return GroupTable.withTotal(by, rows, total);
  }

  public Table<Row> table() {
    double most = GroupTable.largest(lines(), Row::waitingGpuSeconds);
    return GroupTable.of(by, total, Row::group)
        .figure("JOBS", Row::jobs)
        .figure("MEDIAN", row -> span(row.medianSeconds()))
        .figure("90 %", row -> span(row.p90Seconds()))
        .labelled("90th percentile")
        .figure("WAITING GPU-H", row -> Units.hours(row.waitingGpuSeconds(), most))
        .labelled("GPU-hours of waiting")
        .figure("IDLE MEANWHILE", row -> Units.hours(row.idleWhileWaitingGpuSeconds(), most))
        .ifAny(row -> row.idleWhileWaitingGpuSeconds() != null)
        .figure("FREE MEANWHILE", row -> Units.hours(row.freeWhileWaitingGpuSeconds(), most))
        .ifAny(row -> row.freeWhileWaitingGpuSeconds() != null)
        .expendable("JOBS");
  }

  private static @Nullable String span(@Nullable Double seconds) {
    return seconds == null ? null : Units.span(seconds);
  }
}
