package org.gpuacct.cli.command;

import java.time.Instant;
import org.gpuacct.protocol.client.QueryString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that choose several jobs: by one id, or by their name. */
final class SweepOptions {
  @Parameters(
      paramLabel = "ID",
      arity = "0..1",
      description = "An array, an HTCondor cluster, a heterogeneous job or a single job.")
  @Nullable String id;

  @Option(
      names = "--name",
      paramLabel = "PATTERN",
      description =
          "In place of ID: all jobs with this name, in which * stands for any text. Put it in quotes.")
  @Nullable String name;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "With --name: only jobs that ran after TIME, such as 2026-03-01 or 7d.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "With --name: only jobs that started before TIME.")
  @Nullable Instant until;

  @Mixin JobFilterOptions filter = new JobFilterOptions();

  QueryString parameters() {
    if ((id == null) == (name == null)) {
      throw new UsageError("give either an ID or --name, whose pattern needs quotes");
    }
    if (id != null && (since != null || until != null || filter.narrows())) {
      throw new UsageError(
          "an ID names its jobs itself; --since, --until and the flags for whose jobs go with --name");
    }
    if (since != null && until != null && !since.isBefore(until)) {
      throw new UsageError("--since must lie before --until");
    }
    return id != null
        ? filter.cluster.parameters().with("id", id.strip())
        : filter.parameters().with("name", name).with("since_ms", since).with("until_ms", until);
  }
}
