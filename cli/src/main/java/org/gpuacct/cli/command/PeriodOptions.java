package org.gpuacct.cli.command;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.reports.Group;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the reports over a period. */
final class PeriodOptions {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description =
          "The period's start: 2026-03-01, \"1 March 14:30\", monday, or a span back from now such as 30d (default: a week before its end, unless the command says otherwise).")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "Its end; a day stands for its start (default: now).")
  @Nullable Instant until;

  @Option(
      names = "--period",
      paramLabel = "NAME",
      description =
          "A calendar period, in place of --since and --until: " + CalendarPeriod.EXAMPLES + ".")
  @Nullable String period;

  QueryString addTo(QueryString others) {
    return addTo(others, List.of());
  }

  /** Days begin as they do for the user. */
  QueryString addTo(QueryString others, List<Group.By> by) {
    checkOrder();
    return others
        .with("since_ms", since)
        .with("until_ms", until)
        .with("period", period)
        .with("by", by)
        .with(
            "zone",
            period != null || by.stream().anyMatch(Group.By::isTime)
                ? ZoneId.systemDefault().getId()
                : null);
  }

  boolean hasStart() {
    return since != null || period != null;
  }

  private Optional<TimeRange> named() {
    return Optional.ofNullable(period)
        .map(
            typed ->
                CalendarPeriod.parse(typed, Clocks.SYSTEM.wallMs(), ZoneId.systemDefault())
                    .orElseThrow(
                        () ->
                            new UsageError("--period takes one such as " + CalendarPeriod.EXAMPLES))
                    .in(ZoneId.systemDefault()));
  }

  private void checkOrder() {
    if (named().isPresent() && (since != null || until != null)) {
      throw new UsageError("give either --period, or --since and --until");
    }

    if (since != null
        && (since.toEpochMilli() >= Clocks.SYSTEM.wallMs()
            || (until != null && !since.isBefore(until)))) {
      throw new UsageError(
          "--since must lie in the past, and before --until, where a day stands for its start");
    }
  }

  /** With the defaults filled in, for a command that asks more than once. */
  TimeRange span() {
    checkOrder();
    long untilMs =
        Math.min(Clocks.SYSTEM.wallMs(), until == null ? Long.MAX_VALUE : until.toEpochMilli());
    return named()
        .orElse(
            new TimeRange(
                since == null ? untilMs - Duration.ofDays(7).toMillis() : since.toEpochMilli(),
                untilMs));
  }
}
