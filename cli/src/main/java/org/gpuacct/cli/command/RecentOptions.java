package org.gpuacct.cli.command;

import java.time.Duration;
import java.time.Instant;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.QueryString;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of the staff's lists of what has happened lately. */
final class RecentOptions {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "A date, a time, or a span back from now (default: 7d).")
  Instant since = Instant.ofEpochMilli(Clocks.SYSTEM.wallMs()).minus(Duration.ofDays(7));

  @Mixin ClusterOption cluster = new ClusterOption();

  QueryString parameters() {
    return cluster.parameters().with("since_ms", since);
  }
}
