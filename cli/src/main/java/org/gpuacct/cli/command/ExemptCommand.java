package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.gpuacct.protocol.client.Route;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "exempt",
    description =
        "For admins: exempt jobs from the rules. A job must match every flag that is given.",
    sortOptions = false,
    footer =
        "%nExample: gpuacct policy exempt --job 1234 --until \"friday noon\" --reason \"live demo\"")
final class ExemptCommand extends BaseCommand {
  @Option(names = "--job", paramLabel = "ID", description = "One job, or all of an array.")
  @Nullable String job;

  @Option(names = "--user", paramLabel = "NAME", description = "A user's jobs.")
  @Nullable String user;

  @Option(
      names = "--account",
      paramLabel = "NAME",
      description = "The jobs of an account, and of those below it.")
  @Nullable String account;

  @Option(
      names = "--partition",
      paramLabel = "NAME",
      description = "The jobs of a partition or queue.")
  @Nullable String partition;

  @Option(
      names = "--memory-above-pct",
      paramLabel = "N",
      description = "Jobs that have more than N percent of a GPU's memory in use.")
  @Nullable String memoryPct;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = FutureTimeConverter.class,
      description =
          "When it lapses: 2026-03-01, \"friday noon\", or a span from now such as 3d (default: never).")
  @Nullable Instant until;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      required = true,
      description = "Why. The jobs' owners can read it.")
  String reason = "";

  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  int call() {
    if (Stream.of(job, user, account, partition, memoryPct).allMatch(Objects::isNull)) {
      throw new UsageError("give --job, --user, --account, --partition or --memory-above-pct");
    }

    server()
        .tell(
            Route.post("policy/exempt"),
            cluster
                .parameters()
                .with("job", job)
                .with("user", user)
                .with("account", account)
                .with("partition", partition)
                .with("memory_above_pct", memoryPct)
                .with("until_ms", until)
                .with("reason", reason));
    return 0;
  }
}
