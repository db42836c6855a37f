package org.gpuacct.cli.command;

import java.time.Duration;
import java.time.Instant;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.client.QueryString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the reports over a period. */
final class PeriodOptions {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description =
          "The period's start: 2026-03-01, \"1 March 14:30\", monday, or a span back from now such as 30d (default: a week before its end).")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "Its end; a day stands for its start (default: now).")
  @Nullable Instant until;

  QueryString addTo(QueryString others) {
    checkOrder();
    return others.with("since_ms", since).with("until_ms", until);
  }

  private void checkOrder() {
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
    return new TimeRange(
        since == null ? untilMs - Duration.ofDays(7).toMillis() : since.toEpochMilli(), untilMs);
  }
}
