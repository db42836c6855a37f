package org.gpuacct.schedulers.gridengine;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.TrialJob;

/** `doctor`'s job on Grid Engine. */
final class GridEngineTrial implements TrialJob {
  private static final Pattern MEASURED =
      Pattern.compile("(?m)^(ru_msgsnd|gpu_measured_seconds)\\s+[0.]*[1-9]");

  @Override
  public String submit(Request request) {
    Cell cell = Cell.find();
    String resources =
        cell.complex().name() + "=1" + (request.node() == null ? "" : ",h=" + request.node());
    return cell.run(
            request.command(
                List.of(
                    cell.program("qsub"),
                    "-terse",
                    "-N",
                    NAME,
                    "-b",
                    "y",
                    "-wd",
                    "/",
                    "-o",
                    "/dev/null",
                    "-j",
                    "y",
                    "-l",
                    resources),
                List.of("/bin/sleep", SECONDS)))
        .outOrFail()
        .strip();
  }

  @Override
  public boolean isQueued(String id) {
    return !QstatXml.details(Cell.find(), List.of(id)).isEmpty();
  }

  @Override
  public void cancel(String id) {
    Cell.find().run("qdel", id).outOrFail();
  }

  @Override
  public Optional<Boolean> hasFigures(String id, Site site) {
    return Optional.of(MEASURED.matcher(Cell.find().run("qacct", "-j", id).out()).find());
  }
}
