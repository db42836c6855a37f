package org.gpuacct.cli.command;

import org.gpuacct.protocol.client.QueryString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag of every command that asks the server. */
final class ClusterOption {
  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description = "Only this cluster, where several share the server.")
  @Nullable String name;

  QueryString parameters() {
    return QueryString.NONE.with("cluster", name);
  }
}
