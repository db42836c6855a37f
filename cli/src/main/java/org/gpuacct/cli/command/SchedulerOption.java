package org.gpuacct.cli.command;

import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag of the commands that start an agent. */
final class SchedulerOption {
  @Option(
      names = "--scheduler",
      paramLabel = "NAME",
      defaultValue = "${env:GPUACCT_SCHEDULER}",
      converter = SchedulerConverter.class,
      completionCandidates = SchedulerConverter.class,
      description =
          "One of ${COMPLETION-CANDIDATES} (default: GPUACCT_SCHEDULER, or the one that this host has).")
  @Nullable SchedulerKind named;

  SchedulerKind kind() {
    return named != null ? named : Schedulers.detect();
  }
}
