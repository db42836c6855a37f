package org.gpuacct.schedulers.pbs;

import java.util.List;
import java.util.Optional;
import org.gpuacct.host.Programs;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.TrialJob;

/** `doctor`'s job on PBS. */
final class PbsTrial implements TrialJob {
  @Override
  public String submit(Request request) {
    String select =
        "select=1" + (request.node() == null ? "" : ":host=" + request.node()) + ":ngpus=1";
    return Programs.SYSTEM
        .run(
            request.command(
                List.of(
                    PbsConf.program("qsub"),
                    "-N",
                    NAME,
                    "-r",
                    "n",
                    "-o",
                    "/dev/null",
                    "-e",
                    "/dev/null",
                    "-l",
                    select,
                    "-l",
                    "walltime=120"),
                List.of("--", "/bin/sleep", SECONDS)),
            _ -> {})
        .outOrFail()
        .strip();
  }

  @Override
  public boolean isQueued(String id) {
    return new Qstat(PbsCommands.SYSTEM, "")
        .describe(List.of(id), /* hasHistory= */ false).stream().anyMatch(job -> !job.isFinished());
  }

  @Override
  public void cancel(String id) {
    PbsCommands.SYSTEM.run("qdel", List.of(id)).outOrFail();
  }

  /** Without a history of jobs, they are only in the server's accounting log. */
  @Override
  public Optional<Boolean> hasFigures(String id, Site site) {
    Programs.Result job = PbsCommands.SYSTEM.run("qstat", List.of("-x", "-f", "-F", "json", id));
    return job.status() == 0
        ? Optional.of(job.out().contains("\"gpu_measured_seconds\""))
        : Optional.empty();
  }
}
