package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.reports.Group;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of the reports that sum a period's jobs by groups. */
final class GroupedReportOptions {
  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin JobFilterOptions filter = new JobFilterOptions();

  @Option(
      names = "--model",
      paramLabel = "TEXT",
      description = "Only GPUs whose model has TEXT in its name, such as A100.")
  @Nullable String model;

  QueryString parameters(List<Group.By> by) {
    return period.addTo(filter.parameters(), by).with("model", model);
  }
}
