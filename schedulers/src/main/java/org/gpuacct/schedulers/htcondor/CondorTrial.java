package org.gpuacct.schedulers.htcondor;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.TrialJob;

/** `doctor`'s job on HTCondor. */
final class CondorTrial implements TrialJob {
  @Override
  public String submit(Request request) {
    List<String> words =
        new ArrayList<>(
            List.of(
                "condor_submit",
                "-terse",
                "-batch-name",
                NAME,
                "executable=/bin/sleep",
                "arguments=" + SECONDS,
                "transfer_executable=false",
                "initialdir=/tmp",
                "request_gpus=1",
                "request_memory=64",
                "request_disk=1024"));
    if (request.node() != null) {
      words.add(
          "requirements=split(Machine, \".\")[0] == \"" + PastJob.shortName(request.node()) + "\"");
    }
    return CondorCommands.SYSTEM
        .run(request.command(words, List.of("/dev/null", "-queue", "1")))
        .outOrFail()
        .strip()
        .split(" ", 2)[0];
  }

  @Override
  public boolean isQueued(String id) {
    return !CondorCommands.SYSTEM.table(List.of("condor_q", id), List.of("JobStatus")).isEmpty();
  }

  @Override
  public void cancel(String id) {
    CondorCommands.SYSTEM.run(List.of("condor_rm", id)).outOrFail();
  }

  @Override
  public Optional<Boolean> hasFigures(String id, Site site) {
    return Optional.of(
        CondorCommands.SYSTEM
            .table(
                List.of("condor_history", id, "-limit", "1"),
                List.of("GPUsMeasuredSecondsUsage > 0"))
            .stream()
            .anyMatch(ad -> ad.containsValue("true")));
  }
}
