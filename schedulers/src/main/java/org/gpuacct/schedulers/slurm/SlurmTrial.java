package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpuacct.host.Programs;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.TrialJob;

/** `doctor`'s job on Slurm. */
final class SlurmTrial implements TrialJob {
  @Override
  public String submit(Request request) {
    List<String> words =
        new ArrayList<>(
            List.of(
                "sbatch",
                "--parsable",
                "--job-name=" + NAME,
                "--gres=gpu:1",
                "--time=2",
                "--chdir=/",
                "--output=/dev/null",
                "--no-requeue"));
    String node = request.node() == null ? null : ownName(request.node());
    Optional<String> here = node == null ? Optional.empty() : SlurmNodes.gpuPartition(node);
    here.ifPresent(_ -> words.add("--nodelist=" + node));
    here.or(() -> SlurmNodes.gpuPartition(null))
        .ifPresent(partition -> words.add("--partition=" + partition));
    return SlurmCommands.SYSTEM
        .run(request.command(words, List.of("--wrap=sleep " + SECONDS)).toArray(String[]::new))
        .outOrFail()
        .strip()
        .split(";", 2)[0];
  }

  @Override
  public boolean isQueued(String id) {
    Programs.Result queue =
        SlurmCommands.SYSTEM.run("squeue", "--local", "--all", "--noheader", "--jobs=" + id);
    return !queue.err().contains("Invalid job id") && !queue.outOrFail().isBlank();
  }

  @Override
  public void cancel(String id) {
    SlurmCommands.SYSTEM.run("scancel", id).outOrFail();
  }

  @Override
  public Optional<Boolean> hasFigures(String id, Site site) {
    return SlurmCommands.SYSTEM
        .comments(id, Comments.field(site))
        .map(rows -> rows.stream().anyMatch(row -> row.text().contains("gpu_measured_pct=")));
  }

  private static String ownName(String host) {
    List<String> names = SlurmNodes.ownNames();
    return names.contains(host) ? host : names.getFirst();
  }
}
