package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A real Slurm in namespaces of its own, set up by `gpuacct setup slurm`. It runs a copy of the
 * build, since its users may not be able to read the checkout.
 *
 * <p>Each node has 8 GPUs, in three different orders: Slurm's position p is minor (p + 4) % 8,
 * which is NVML's index (p + 2) % 8. Node1 uses the usual system folders; the others have a home
 * each.
 */
final class SlurmCluster implements AutoCloseable {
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

  private final Shell shell;
  private final Path root;
  private final Shell.Running cluster;
  private final List<String> enter;
  private final Map<String, Shell.Running> daemons = new HashMap<>();
  private final String agentSettings;

  /**
   * Starts the cluster, and none of gpuacct's daemons.
   *
   * @param siteScript changes the configuration before `setup` reads it
   */
  SlurmCluster(Path folder, int nodes, String interval, String siteScript, String onNodeScript)
      throws IOException {
    Needs.root();
    Needs.programs("slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd", "ip", "nsenter");
    shell = new Shell(folder);
    root = Files.createDirectory(folder.resolve("cluster"));
    agentSettings = "[agent]\ninterval = \"" + interval + "\"\n";
    shell.environment.remove("GPUACCT_HOME");
    shell.environment.putAll(
        Map.of(
            "NODES",
            String.valueOf(nodes),
            "CHECKOUT",
            Needs.CHECKOUT.toString(),
            "LIBRARY",
            FakeNvml.library().toString(),
            "PATH",
            "/run/cluster/bin:/usr/bin:/usr/sbin:/bin:/sbin",
            "CONFIGURE",
            Shell.write(
                    folder.resolve("configure"),
                    """
            mkdir -p /run/cluster/{bin/.build/current,lib,data} /run/var/{upper,work}
            cp -a "$CHECKOUT"/{gpuacct,scripts} /run/cluster/bin
            cp -a "$CHECKOUT"/.build/current/. /run/cluster/bin/.build/current
            rm /run/cluster/bin/.build/current/jdk
            cp "$LIBRARY" /run/cluster/lib
            chmod -R a+rX /run/cluster/{bin,lib}
            mount -t overlay -o lowerdir=/var/lib,upperdir=/run/var/upper,workdir=/run/var/work lib /var/lib
            mkdir -p /var/lib/gpuacct
            mount --bind /run/cluster/data /var/lib/gpuacct
            rm -rf /etc/gpuacct
            printf 'Name=gpu File=/dev/nvidia[4-7]\\nName=gpu File=/dev/nvidia[0-3]\\n' >/etc/slurm/gres.conf
            """
                        + siteScript
                        + "\ngpuacct setup slurm >>/etc/slurm/slurm.conf\n")
                .toString(),
            "ON_NODE",
            Shell.write(
                    folder.resolve("on-node"),
                    """
            mkdir -p "/run/cluster/$1/agent/events"
            [[ $1 == node1 ]] || mount --bind "/run/cluster/$1/agent" /var/lib/gpuacct/agent
            """
                        + onNodeScript)
                .toString()));
    cluster =
        shell.start(
            List.of(
                "bash",
                Needs.CHECKOUT.resolve("e2e/clusters/slurm").toString(),
                root.toString(),
                "sh",
                "-c",
                "echo ready; exec sleep infinity"));
    Shell.eventually(
        () -> assertThat(cluster.out().contains("ready") || !cluster.process().isAlive()).isTrue());
    assertThat(cluster.out())
        .as(() -> cluster.err() + Shell.read(root.resolve("daemons.log")))
        .contains("ready");
    long init =
        cluster
            .process()
            .children()
            .flatMap(ProcessHandle::children)
            .findFirst()
            .orElseThrow()
            .pid();
    enter =
        List.of(
            "nsenter",
            "--target",
            String.valueOf(init),
            "--mount",
            "--pid",
            "--net",
            "--uts",
            "--ipc");

    Shell.write(root.resolve("bin/burn"), BURN);
    asRoot(
            "cat >/etc/gpuacct/gpuacct.toml <<'END'\n"
                + agentSettings
                + "node = \"node1\"\n[server]\nfinal_after = \"10s\"\nEND")
        .ok();
    for (int i = 1; i <= nodes; i++) {
      driver("node" + i).plugIn(2, 3, 4, 5, 6, 7, 0, 1);
    }
  }

  FakeNvml driver(String node) {
    return new FakeNvml(root.resolve(node + "/driver"));
  }

  /** What is at /run/cluster inside. */
  Path root() {
    return root;
  }

  Shell.Result asRoot(String script) {
    return shell.start(enter, "bash", "-c", script).finish();
  }

  Shell.Result as(String user, String script, String... arguments) {
    return startAs(user, script, arguments).finish();
  }

  Shell.Running startAs(String user, String script, String... arguments) {
    return shell.start(
        Stream.concat(
                enter.stream(),
                Stream.of(
                    "setpriv",
                    "--reuid",
                    user,
                    "--regid",
                    user,
                    "--clear-groups",
                    "env",
                    "-C",
                    "/run/cluster/home/" + user,
                    "HOME=/run/cluster/home/" + user,
                    "bash",
                    "-c",
                    script,
                    "-"))
            .toList(),
        arguments);
  }

  /** Starts `gpuacct COMMAND` on a node, and waits until it says that it runs. */
  void start(String node, String command) {
    String home = "";
    if (!node.equals("node1")) {
      Shell.write(
          root.resolve(node + "/gpuacct.toml"),
          agentSettings
              + "node = \""
              + node
              + "\"\n[server]\nsocket = \"/run/gpuacct/server.sock\"\n");
      home = "GPUACCT_HOME=/run/cluster/" + node;
    }
    Shell.Running daemon =
        shell.start(
            enter,
            "bash",
            "-c",
            "exec env LD_LIBRARY_PATH=/run/cluster/lib FAKE_NVML=/run/cluster/"
                + node
                + "/driver "
                + home
                + " gpuacct "
                + command);
    daemons.put(node + command, daemon);
    Shell.eventually(
        () ->
            assertThat(daemon.err())
                .contains(
                    command.equals("server") ? "the server is running" : "the agent is running"));
  }

  void kill(String node, String command) {
    Shell.Running daemon = daemons.remove(node + command);
    daemon.process().children().forEach(ProcessHandle::destroyForcibly);
    daemon.finish();
  }

  String log(String node, String command) {
    return daemons.get(node + command).err();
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
            Shell.read(root.resolve("home/" + user + "/" + job + "." + node))
                .strip()
                .split(",", -1))
        .map(position -> driver(node).uuid((Integer.parseInt(position) + 4) % 8))
        .toList();
  }

  /** Asks as the user until the answer meets a condition. */
  JsonNode awaitJob(String user, String arguments, Predicate<JsonNode> condition) {
    AtomicReference<JsonNode> job = new AtomicReference<>();
    await()
        .atMost(Shell.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(500))
        .untilAsserted(
            () -> {
              job.set(as(user, "gpuacct job --format json " + arguments).json());
              assertThat(job.get())
                  .as(
                      () ->
                          daemons.values().stream()
                              .map(Shell.Running::err)
                              .collect(Collectors.joining()))
                  .matches(actual -> condition.test(job.get()));
            });
    return job.get();
  }

  JsonNode awaitFinal(String user, String arguments) {
    return awaitJob(user, arguments, job -> job.hasNonNull("end") && job.hasNonNull("name"));
  }

  @Override
  public void close() {
    List<ProcessHandle> inside = cluster.process().descendants().toList();
    cluster.process().destroyForcibly();
    // The folder can be removed only once nothing writes to it.
    Shell.eventually(
        () -> assertThat(inside).noneMatch(process -> process.info().command().isPresent()));
    shell.close();
  }
}
