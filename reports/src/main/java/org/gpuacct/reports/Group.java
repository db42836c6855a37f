package org.gpuacct.reports;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Whose usage a row of a report holds. A label by which it is not divided is null. */
public record Group(
    @Nullable String cluster,
    @Nullable String account,
    @Nullable String user,
    @Nullable String job,
    @Nullable Integer attempt,
    @Nullable String name,
    @Nullable String state,
    @Nullable Instant start,
    @Nullable String partition,
    @Nullable String model,
    @Nullable Long recordId) {
  public static final Group ALL = ofAccount(null, null);

  public static Group ofAccount(@Nullable String cluster, @Nullable String account) {
    return of(cluster, account, null, null, null);
  }

  /** One that is more than a job. */
  public static Group of(
      @Nullable String cluster,
      @Nullable String account,
      @Nullable String user,
      @Nullable String partition,
      @Nullable String model) {
    return new Group(cluster, account, user, null, null, null, null, null, partition, model, null);
  }

  /** What a report can be divided by. */
  public enum By {
    USER,
    ACCOUNT,
    JOB,
    PARTITION,
    MODEL,
    CLUSTER;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
