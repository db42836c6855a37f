package org.gpuacct.server.query;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.Group;
import org.gpuacct.server.store.AttemptFilter;
import org.jspecify.annotations.Nullable;

/**
 * How a report is cut into rows.
 *
 * @param model the part of a GPU model's name to keep to, if any
 * @param zone by which days begin
 * @param period the one of the calendar that was asked for, if one was
 */
public record Division(
    List<Group.By> by, @Nullable String model, ZoneId zone, @Nullable CalendarPeriod period) {
  private static final int MAX_STEPS = 1_000;

  /** A part of a report's time. Its label is null where time is not divided. */
  record Step(@Nullable String label, TimeRange range) {}

  public static Division of(Group.By... by) {
    return new Division(List.of(by), null, ZoneId.systemDefault(), null);
  }

  public Division by(List<Group.By> other) {
    return new Division(other, model, zone, period);
  }

  /** Also by these, which come last. */
  Division and(Group.By... more) {
    return by(Stream.concat(by.stream(), Stream.of(more)).distinct().toList());
  }

  Division without(Collection<Group.By> some) {
    return by(by.stream().filter(one -> !some.contains(one)).toList());
  }

  boolean has(Group.By one) {
    return by.contains(one);
  }

  boolean hasTime() {
    return by.stream().anyMatch(Group.By::isTime);
  }

  List<String> words() {
    return by.stream().map(Group.By::word).toList();
  }

  @Nullable String periodLabel() {
    return period == null ? null : period.label();
  }

  boolean wants(@Nullable String name) {
    return model == null
        || (name != null && name.toLowerCase(Locale.ROOT).contains(model.toLowerCase(Locale.ROOT)));
  }

  List<Step> steps(TimeRange whole) {
    List<Group.By> times = by.stream().filter(Group.By::isTime).toList();
    if (times.isEmpty()) {
      return List.of(new Step(null, whole));
    }
    if (times.size() > 1) {
      throw new Rejection(
          Rejection.Reason.INVALID, "a report goes by only one of day, week, month and quarter");
    }
    List<Step> steps = new ArrayList<>();
    for (CalendarPeriod part =
            CalendarPeriod.around(
                CalendarPeriod.Length.valueOf(times.getFirst().name()), whole.startMs(), zone);
        part.in(zone).startMs() < whole.endMs();
        part = part.next()) {
      if (steps.size() == MAX_STEPS) {
        throw new Rejection(
            Rejection.Reason.INVALID,
            "that report would have more than "
                + MAX_STEPS
                + " "
                + times.getFirst().word()
                + "s; choose a shorter period");
      }
      steps.add(
          new Step(
              part.label(),
              new TimeRange(
                  Math.max(whole.startMs(), part.in(zone).startMs()),
                  Math.min(whole.endMs(), part.in(zone).endMs()))));
    }
    return steps;
  }

  /**
   * What a report is compared with: the calendar period before, or as much of it as has passed of
   * this one. With none it is the same length of time, which from a week on is rounded to whole
   * hours: those are read far faster, and the rest changes a trend by 0.3 % at most.
   */
  AttemptFilter earlier(AttemptFilter filter) {
    TimeRange present = filter.range();
    long lengthMs =
        present.lengthMs() < Reports.WEEK_MS
            ? present.lengthMs()
            : HourlySums.startOf(present.lengthMs() + HourlySums.HOUR_MS / 2);
    if (period == null) {
      return filter.during(present.startMs() - lengthMs, present.startMs());
    }
    TimeRange before = period.previous().in(zone);
    return filter.during(
        before.startMs(),
        present.equals(period.in(zone))
            ? before.endMs()
            : Math.min(before.endMs(), before.startMs() + lengthMs));
  }

  /**
   * Whether records that begin at a time have all of a range. A month's first job may come late on
   * its first day.
   */
  boolean isOnRecord(TimeRange range, long beginMs) {
    return beginMs
        <= range.startMs()
            + (period != null && range.lengthMs() > 2 * Reports.WEEK_MS
                ? 24 * HourlySums.HOUR_MS
                : 0);
  }
}
