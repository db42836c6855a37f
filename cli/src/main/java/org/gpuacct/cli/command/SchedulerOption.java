package org.gpuacct.cli.command;

import org.gpuacct.schedulers.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag of the commands that start an agent. */
final class SchedulerOption {
  @Option(
      names = "--scheduler",
      paramLabel = "NAME",
      defaultValue = "${env:GPUACCT_SCHEDULER}",
      converter = SchedulerName.class,
      completionCandidates = SchedulerName.class,
      description =
          "One of ${COMPLETION-CANDIDATES} (default: GPUACCT_SCHEDULER, or the one that this host has).")
  Schedulers.@Nullable Kind named;

  Schedulers.Kind kind() {
    return named != null ? named : Schedulers.detect();
  }
}
