package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real Slurm, set up by `gpuacct setup slurm`. Its position p is minor number (p + 4) % 8. */
final class SlurmCluster extends Cluster {
  /** Loads a job's GPUs as a program would: BURSTS times BUSY_MS in each PERIOD_MS. */
  private static final String BURN =
      """
      #!/bin/bash
      bursts=$1 period_ms=$2 busy_ms=$3 memory_mib=$4
      start_ms=$(date +%s%3N)
      for position in ${CUDA_VISIBLE_DEVICES//,/ }; do
        printf '%s\\n' "$start_ms $period_ms $busy_ms $memory_mib" "$((start_ms + bursts * period_ms)) 1 0 0" \\
          >>"/run/cluster/$SLURMD_NODENAME/driver/load.$(((position + 4) % 8))"
      done
      echo "$CUDA_VISIBLE_DEVICES" >"$HOME/$SLURM_JOB_ID.$SLURMD_NODENAME"
      sleep "$((bursts * period_ms))e-3"
      """;

  /** The site's script changes the configuration before `setup` reads it. */
  SlurmCluster(Path folder, int nodes, String interval, String siteScript, String onNodeScript)
      throws IOException {
    this(folder, Map.of(), nodes, interval, siteScript, onNodeScript);
  }

  SlurmCluster(
      Path folder,
      Map<String, String> environment,
      int nodes,
      String interval,
      String siteScript,
      String onNodeScript)
      throws IOException {
    Needs.programs("slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd");
    String gpus =
        "printf 'Name=gpu File=/dev/nvidia[4-7]\\nName=gpu File=/dev/nvidia[0-3]\\n' >/etc/slurm/gres.conf\n";
    super(
        folder,
        "slurm",
        environment,
        nodes,
        interval,
        gpus + siteScript + "\ngpuacct setup slurm >>/etc/slurm/slurm.conf\n",
        onNodeScript);
    Shell.write(root().resolve("bin/burn"), BURN);
  }

  String submit(String user, String options, String script) {
    return as(user, "sbatch --parsable " + options + " --wrap \"$1\"", script).ok().strip();
  }

  /** Submits a job that loads its GPUs fully, and runs until {@link #release}. */
  String hold(String user, String options) {
    String job =
        submit(
            user,
            options,
            "srun burn 1 600000 600000 1024 & until [ -e release.$SLURM_JOB_ID ]; do sleep 0.1; done; "
                + "for p in $(tr , ' ' <$SLURM_JOB_ID.$SLURMD_NODENAME); do f=/run/cluster/$SLURMD_NODENAME/driver/load.$(((p + 4) % 8)); "
                + "{ head -n -1 $f; echo $(date +%s%3N) 1 0 0; } >load.$$; dd status=none conv=notrunc if=load.$$ of=$f; done");
    Shell.eventually(() -> assertThat(as(user, "cat " + job + ".node*").out()).isNotBlank());
    return job;
  }

  void release(String user, String job) {
    as(user, "touch release." + job).ok();
    awaitGone(job);
  }

  void awaitGone(String job) {
    Shell.eventually(
        () ->
            assertThat(asRoot("squeue -h -o %i").ok().lines())
                .noneMatch(line -> line.matches(job + "([_+].*)?")));
  }

  /** The UUIDs of the cards that a job's own program was given on a node. */
  List<String> uuidsUsed(String user, String job, String node) {
    return Stream.of(
            Shell.read(root().resolve("home/" + user + "/" + job + "." + node))
                .strip()
                .split(",", -1))
        .map(position -> driver(node).uuid((Integer.parseInt(position) + 4) % 8))
        .toList();
  }

  /** Waits for gpuacct's summary in a field of the job's accounting record. */
  Map<String, Double> awaitSummary(String job, String field) {
    String sacct = "sacct -nXP -j " + job + " -o " + field;
    Shell.eventually(() -> assertThat(asRoot(sacct).ok()).contains("gpu_measured_pct="));
    return Shell.figures(asRoot(sacct).ok());
  }
}
