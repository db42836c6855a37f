package org.gpuacct.reports;

import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Whose usage a row of a report holds. A label by which it is not divided is null. */
public record Group(
    @Nullable String period,
    @Nullable String cluster,
    @Nullable String account,
    @Nullable String user,
    @Nullable String partition,
    @Nullable String model,
    @Nullable String node,
    @Nullable String memory,
    @Nullable String size,
    @Nullable String finding,
    @Nullable Job job) {
  public static final Group ALL = of(List.of(), _ -> null);

  /** The attempt of a group that is only one. */
  public record Job(
      String id, int attempt, @Nullable String name, String state, Instant start, long recordId) {}

  /** What a report can be divided by. */
  public enum By {
    USER,
    ACCOUNT,
    JOB,
    PARTITION,
    MODEL,
    CLUSTER,
    NODE,
    MEMORY,
    SIZE,
    FINDING,
    DAY,
    WEEK,
    MONTH,
    QUARTER;

    public static final Set<By> TIMES = EnumSet.range(DAY, QUARTER);
    public static final Set<By> OF_WASTE = EnumSet.complementOf(EnumSet.of(SIZE));
    public static final Set<By> OF_USAGE = EnumSet.complementOf(EnumSet.of(JOB, SIZE, FINDING));
    public static final Set<By> OF_WAITS =
        EnumSet.complementOf(EnumSet.of(JOB, NODE, MEMORY, FINDING));
    public static final Set<By> OF_BILL =
        EnumSet.of(USER, ACCOUNT, PARTITION, MODEL, CLUSTER, MONTH, QUARTER);

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    public boolean isTime() {
      return TIMES.contains(this);
    }
  }

  /** One that is more than a job, with the labels by which it is divided. */
  public static Group of(Collection<By> by, Function<By, @Nullable String> labels) {
    Function<By, @Nullable String> kept = one -> by.contains(one) ? labels.apply(one) : null;
    return new Group(
        null,
        kept.apply(By.CLUSTER),
        kept.apply(By.ACCOUNT),
        kept.apply(By.USER),
        kept.apply(By.PARTITION),
        kept.apply(By.MODEL),
        kept.apply(By.NODE),
        kept.apply(By.MEMORY),
        kept.apply(By.SIZE),
        kept.apply(By.FINDING),
        null);
  }

  public static Group ofAccount(String cluster, String account) {
    return of(List.of(By.CLUSTER, By.ACCOUNT), by -> by == By.CLUSTER ? cluster : account);
  }

  public Group in(@Nullable String label) {
    return new Group(
        label, cluster, account, user, partition, model, node, memory, size, finding, job);
  }

  public Group of(Job only) {
    return new Group(
        period, cluster, account, user, partition, model, node, memory, size, finding, only);
  }

  /** The larger group that it is part of. */
  public Group keeping(Collection<By> by) {
    return of(by, this::label).in(by.stream().anyMatch(By::isTime) ? period : null);
  }

  public @Nullable String label(By by) {
    return switch (by) {
      case USER -> user;
      case ACCOUNT -> account;
      case JOB -> job == null ? null : job.id();
      case PARTITION -> partition;
      case MODEL -> model;
      case CLUSTER -> cluster;
      case NODE -> node;
      case MEMORY -> memory;
      case SIZE -> size;
      case FINDING -> finding;
      case DAY, WEEK, MONTH, QUARTER -> period;
    };
  }

  /** By time and by class, as far as groups have those. */
  public static Comparator<Group> naturalOrder() {
    return Comparator.comparing((Group group) -> Objects.requireNonNullElse(group.period, ""))
        .thenComparingInt(group -> rank(group.memory))
        .thenComparingInt(group -> rank(group.size));
  }

  private static int rank(@Nullable String sizeClass) {
    return sizeClass == null ? Integer.MAX_VALUE : SizeClasses.IN_ORDER.indexOf(sizeClass);
  }
}
