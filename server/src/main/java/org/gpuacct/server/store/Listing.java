package org.gpuacct.server.store;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One page of a list of attempts.
 *
 * @param running true for those that have no end, false for the others, and null for both
 * @param search a part of the job's id, name, user or account
 * @param name all of its name, in which * stands for any text and ? for one character
 * @param after the last record of the page before
 */
public record Listing(
    @Nullable Boolean running,
    @Nullable String search,
    @Nullable String job,
    @Nullable String name,
    @Nullable String node,
    Sort sort,
    boolean isAscending,
    @Nullable Long after,
    int limit) {
  private static final String UNKNOWN = "<unknown>";

  /** What is unknown comes last, in either order. */
  public enum Sort {
    START("start_ms"),
    NAME("lower(coalesce(name, ''))"),
    USER("user_name"),
    GPUS("greatest(gpu_count, " + sum("count(*)") + ")"),
    UTILIZATION(sum("sum(busy_us * share) / nullif(sum(measured_ms * share), 0)")),
    IDLE(
        sum(
            "sum((greatest(0, idle_us - CASE WHEN amendments IS NULL THEN 1000 * coalesce(suspended_ms, 0) ELSE 0 END) + 1000 * stalled_ms) * share * nullif(sign(measured_ms), 0))")),
    MEMORY(sum("max(memory_peak_bytes)"));

    private final String sql;

    Sort(String sql) {
      this.sql = sql;
    }

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    String sql(boolean isAscending) {
      return sql.replace(UNKNOWN, isAscending ? "1e300" : "-1");
    }

    private static String sum(String figure) {
      return "(SELECT coalesce("
          + figure
          + ", "
          + UNKNOWN
          + ") FROM allocations WHERE attempt_id = attempts.id)";
    }
  }

  public static Listing newest(int limit) {
    return new Listing(null, null, null, null, null, Sort.START, false, null, limit);
  }

  public Listing of(boolean onlyRunning, @Nullable Long afterRecord, int most) {
    return new Listing(onlyRunning, search, job, name, node, sort, isAscending, afterRecord, most);
  }

  public static Listing named(String name, int limit) {
    return new Listing(null, null, null, name, null, Sort.START, false, null, limit);
  }
}
