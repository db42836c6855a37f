package org.gpuacct.cli.command;

import org.gpuacct.protocol.client.QueryString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that narrow the jobs which the caller may see. */
final class JobFilterOptions {
  @Option(names = "--mine", description = "Only my own jobs, if I may see others' too.")
  boolean mine;

  @Option(names = "--user", paramLabel = "NAME", description = "Only this user's jobs.")
  @Nullable String user;

  @Option(
      names = {"--account", "-n"},
      paramLabel = "NAME",
      description =
          "Only the jobs of an account that I manage, and of those below it. On Kubernetes, that is a namespace.")
  @Nullable String account;

  @Option(
      names = "--partition",
      paramLabel = "NAME",
      description = "Only the jobs of this partition or queue.")
  @Nullable String partition;

  @Mixin ClusterOption cluster = new ClusterOption();

  boolean narrows() {
    return mine || user != null || account != null || partition != null;
  }

  QueryString parameters() {
    if (mine && user != null) {
      throw new UsageError("give either --mine or --user");
    }
    return cluster
        .parameters()
        .with("mine", mine)
        .with("user", user)
        .with("account", account)
        .with("partition", partition);
  }
}
