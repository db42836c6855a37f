package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import tools.jackson.databind.JsonNode;

/**
 * A scheduler in namespaces of its own, with a copy of gpuacct's build. Each node has 8 GPUs, and
 * NVML's index i is minor number (i + 2) % 8. Node1 uses the usual system folders; the others have
 * a home each.
 */
class Cluster implements AutoCloseable {
  /** Variables that give a command node1's driver. */
  static final String DRIVER = driverOf("node1");

  /** Loads GPUs as a program would: BURSTS times BUSY_MS in each PERIOD_MS. */
  private static final String LOAD =
      """
      #!/bin/bash
      node=$1 minors=$2 bursts=$3 period_ms=$4 busy_ms=$5 memory_mib=$6
      append() { for minor in $minors; do echo "$2" >>"/run/cluster/$node/driver/$1.$minor"; done; }
      append pids $$
      # The end is written ahead, so that a busy host, where sleep is late, changes no figure.
      # A load that is written late is taken back, since the driver may have told of that time already.
      until
        now_ms=$((${EPOCHREALTIME/[.,]/} / 1000))
        append load "$now_ms $period_ms $busy_ms $memory_mib $((now_ms + bursts * period_ms)) 1 0 $memory_mib"
        ((${EPOCHREALTIME/[.,]/} / 1000 - now_ms < 50))
      do append load "$now_ms 1 0 $memory_mib"; done
      trap 'append load "$(date +%s%3N) 1 0 0"' EXIT
      sleep "$((bursts * period_ms))e-3" & wait
      """;

  private final Shell shell;
  private final Path root;
  private final Shell.Running cluster;
  private final List<String> enter;
  private final Map<String, Shell.Running> daemons = new HashMap<>();
  private final String agentSettings;
  private final int gpuCount;

  /**
   * Starts a script of e2e/clusters, and none of gpuacct's daemons.
   *
   * @param configure sets the scheduler up, with gpuacct installed
   */
  Cluster(
      Path folder,
      String script,
      Map<String, String> environment,
      int nodes,
      String interval,
      String configure,
      String onNode)
      throws IOException {
    Needs.root();
    gpuCount = Integer.parseInt(environment.getOrDefault("GPUS", "8"));
    Needs.programs("ip", "nsenter", "curl");
    FakeNvml.library();
    shell = new Shell(folder);
    root = Files.createDirectory(folder.resolve("cluster"));
    agentSettings = "[agent]\ninterval = \"" + interval + "\"\n";
    Path scripts = Needs.CHECKOUT.resolve("e2e/clusters");
    String nodeFolders =
        """
        mkdir -p "/run/cluster/$1/agent/events"
        [[ $1 == node1 ]] || mount --bind "/run/cluster/$1/agent" /var/lib/gpuacct/agent
        """;
    shell.environment.remove("GPUACCT_HOME");
    shell.environment.putAll(environment);
    shell.environment.put("NODES", String.valueOf(nodes));
    shell.environment.put("CLUSTERS", scripts.toString());
    shell.environment.put(
        "PATH",
        "/run/cluster/bin:/run/pbs/bin:/run/htcondor/usr/bin:/run/htcondor/usr/sbin:/usr/bin:/usr/sbin:/bin:/sbin");
    shell.environment.put(
        "CONFIGURE",
        Shell.write(folder.resolve("configure"), "bash \"$CLUSTERS/install-gpuacct\"\n" + configure)
            .toString());
    shell.environment.put(
        "ON_NODE", Shell.write(folder.resolve("on-node"), nodeFolders + onNode).toString());
    cluster =
        shell.start(
            List.of("bash", scripts.resolve(script).toString(), root.toString()),
            "sh",
            "-c",
            "echo ready; exec sleep infinity");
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

    shell.environment.remove("PBS_EXEC");
    Disk.openFolder(root.resolve("home/root"));
    Shell.write(root.resolve("bin/load"), LOAD);
    configure("");
    for (int i = 1; i <= nodes; i++) {
      driver("node" + i).plugIn(2, 3, 4, 5, 6, 7, 0, 1);
    }
  }

  /** Rewrites node1's gpuacct.toml, with more at its end. */
  final void configure(String more) {
    as(
            "root",
            "printf %s \"$1\" >/etc/gpuacct/gpuacct.toml",
            agentSettings + "node = \"node1\"\n[server]\nfinal_after = \"10s\"\n" + more)
        .ok();
  }

  FakeNvml driver(String node) {
    return new FakeNvml(root.resolve(node + "/driver"));
  }

  /** Node1's other GPUs. Intel's need their library, which no node has until this is called. */
  FakeHost otherVendors() throws IOException {
    Files.copy(
        FakeHost.levelZero(),
        root.resolve("lib/libze_loader.so.1"),
        StandardCopyOption.REPLACE_EXISTING);
    return new FakeHost(root.resolve("node1/host"));
  }

  private static String driverOf(String node) {
    return "LD_LIBRARY_PATH=/run/cluster/lib FAKE_NVML=@/driver GPUACCT_HOST_ROOT=@/host FAKE_LEVEL_ZERO=@/host/level-zero "
        .replace("@", "/run/cluster/" + node);
  }

  /** Imports the scheduler's own records of a job that ran here, which must be known as such. */
  void assertImportKnows(int runs, String script) {
    Shell.eventually(
        () ->
            assertThat(
                    Stream.of("live_jobs", "new_jobs")
                        .map(asRoot(script + " --dry-run --format json").json()::path)
                        .map(JsonNode::asInt))
                .containsExactly(runs, 0));
  }

  /** What is at /run/cluster inside. */
  Path root() {
    return root;
  }

  /** The check of `gpuacct doctor` on the first node, as its state and its detail. */
  String doctor(String check) {
    return Shell.check(asRoot(DRIVER + "gpuacct doctor --format json"), check);
  }

  /** What only the real scheduler can show: that it takes doctor's job, and how it lists a node. */
  void assertDoctorsJobPassesAndTheNodeIsListed(String drain, String resume) {
    assertThat(asRoot(DRIVER + "gpuacct doctor --job --user alice").ok())
        .containsPattern("ok +hook")
        .containsPattern("ok +write_back");
    assertThat(List.of(node1()))
        .extracting(
            node -> node.path("gpus_configured").asInt(),
            node -> node.path("gpus_seen").asInt(),
            node -> node.path("takes_jobs").asBoolean())
        .containsExactly(tuple(gpuCount, gpuCount, true));
    asRoot(drain).ok();
    try {
      Shell.eventually(() -> assertThat(node1().path("takes_jobs").asBoolean(true)).isFalse());
    } finally {
      asRoot(resume).ok();
    }
    Shell.eventually(() -> assertThat(node1().path("takes_jobs").asBoolean()).isTrue());
  }

  private JsonNode node1() {
    return asRoot("gpuacct nodes --format json")
        .json()
        .valueStream()
        .filter(node -> node.path("node").asString().equals("node1"))
        .findFirst()
        .orElseThrow(AssertionError::new);
  }

  Shell.Result asRoot(String script) {
    return shell.start(enter, "bash", "-c", script).finish();
  }

  final Shell.Result as(String user, String script, String... arguments) {
    return startAs(user, script, arguments).finish();
  }

  Shell.Running startAs(String user, String script, String... arguments) {
    return start(List.of(), user, script, arguments);
  }

  /** For a cluster whose hosts are apart. */
  Shell.Running startOn(String host, String user, String script, String... arguments) {
    return start(List.of("/run/cluster/on", host), user, script, arguments);
  }

  private Shell.Running start(
      List<String> wrapper, String user, String script, String... arguments) {
    List<String> become =
        List.of(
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
            "-");
    return shell.start(Stream.of(enter, wrapper, become).flatMap(List::stream).toList(), arguments);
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
    // A hook waits under 2 s for the agent, which the other tests' commands must not starve.
    Shell.Running daemon =
        shell.start(
            enter,
            "bash",
            "-c",
            "exec nice -n -5 env "
                + driverOf(node)
                + "PBS_MOM_HOME=/run/cluster/"
                + node
                + "/pbs "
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

  /** The same on a host that has mounts of its own, with its data in the usual folder. */
  void startApart(String node, String command) {
    Shell.Running daemon =
        startOn(node, "root", "exec nice -n -5 env " + driverOf(node) + "gpuacct " + command);
    daemons.put(node + command, daemon);
    Shell.eventually(() -> assertThat(daemon.err()).contains("the agent is running"));
  }

  void kill(String node, String command) {
    Shell.Running daemon = daemons.remove(node + command);
    daemon.process().children().forEach(ProcessHandle::destroyForcibly);
    daemon.finish();
  }

  String logs() {
    return daemons.values().stream().map(Shell.Running::err).collect(Collectors.joining());
  }

  String log(String node, String command) {
    return daemons.get(node + command).err();
  }

  /**
   * Asks as the user until the answer meets a condition: with curl at first, which costs no JVM.
   */
  JsonNode awaitJob(String user, String arguments, Predicate<JsonNode> condition) {
    String query = arguments.replace(" --attempt ", " --data attempt=").replace(" --save", "");
    AtomicReference<JsonNode> job = new AtomicReference<>();
    Shell.eventually(
        () -> {
          JsonNode parts =
              as(
                      user,
                      "curl -sG --fail-with-body --unix-socket /run/gpuacct/server.sock http://localhost/api/v1/job --data-urlencode id="
                          + query)
                  .json();
          assertThat(parts)
              .as(this::logs)
              .matches(_ -> condition.test(parts.size() == 1 ? parts.get(0) : parts));
          job.set(as(user, "gpuacct job --format json " + arguments).json());
          assertThat(job.get()).as(this::logs).matches(_ -> condition.test(job.get()));
        });
    return job.get();
  }

  /** The figures may be final before the steward has told how the job ended. */
  JsonNode awaitFinal(String user, String arguments) {
    return awaitJob(
        user,
        arguments,
        job ->
            job.hasNonNull("end")
                && job.hasNonNull("name")
                && !job.path("state").asString().matches("ended|running"));
  }

  /** The job is the empty text for processes that are in none. */
  void awaitUnassigned(String user, String job, String uuid) {
    Shell.eventually(
        () ->
            assertThat(asRoot("gpuacct unassigned --format json").json())
                .extracting(
                    use ->
                        List.of(
                            use.path("user").asString(),
                            use.path("job").asString(""),
                            use.path("uuid").asString()))
                .contains(List.of(user, job, uuid)));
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
