package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * The README's lines on the kinds of Slurm that centres run. Each fences off the GPUs that a job
 * was not given, so the kernel tells which are its own. Each has a health check as its Epilog.
 */
@Tag("scheduler")
@Execution(ExecutionMode.CONCURRENT)
class SlurmSitesTest {
  private static final String HEALTH_CHECK =
      """
      printf '#!/bin/sh\\n/bin/sleep 4\\n[ ! -e /mnt/unhealthy ]\\n' | install /dev/stdin /etc/health-check
      echo Epilog=/etc/health-check >>slurm.conf
      """;

  /**
   * Loads the GPUs that it can open: SECONDS BUSY_MS_OF_EACH MEMORY_MIB. It prints their minor
   * numbers.
   */
  private static final String BURN =
      """
      #!/bin/bash
      minors=$(for minor in 0 1 2 3; do [[ $(LC_ALL=C cat /dev/nvidia$minor 2>&1) != *"No such device"* ]] || echo $minor; done)
      start_ms=$(($(date +%s%3N) + 500))
      for minor in $minors; do
        printf '%s\\n' "$start_ms 1000 $2 $3" "$((start_ms + $1 * 1000)) 1 0 0" >>/mnt/driver/load.$minor
        echo $$ >>/mnt/driver/pids.$minor
      done
      echo $minors
      sleep "$1.5"
      """;

  @TempDir Path folder;
  @AutoClose private Debian site;

  static Stream<Arguments> sites() {
    return Stream.of(
        Arguments.argumentSet(
            "24.11 with two types, three of the four cards, and included files",
            "trixie",
            "",
            """
            sed -i 's/^NodeName=.*/Include nodes.conf/; s/^PrologFlags=.*/PrologFlags=Serial/' slurm.conf
            echo 'NodeName=node1 CPUs=16 RealMemory=4000 Gres=gpu:old:1,gpu:new:2' >nodes.conf
            echo 'Include gpus.conf' >gres.conf
            chmod 600 /dev/nvidia0
            printf 'NodeName=node[1-9] Name=gpu Type=new File=/dev/nvidia[1-2]\\nNodeName=node1 Name=gpu Type=old File=/dev/nvidia3\\n' >gpus.conf
            """),
        Arguments.argumentSet(
            "24.11, configless, with AutoDetect",
            "trixie",
            "configless",
            "echo AutoDetect=nvml >gres.conf"),
        Arguments.argumentSet(
            "26.05",
            "forky",
            "",
            "printf 'Name=gpu File=/dev/nvidia[2-3]\\nName=gpu File=/dev/nvidia[0-1]\\n' >gres.conf"),
        Arguments.argumentSet(
            "26.05, with a dynamic node",
            "forky",
            "dynamic",
            "echo 'Name=gpu File=/dev/nvidia[1-3]' >gres.conf; chmod 600 /dev/nvidia0"));
  }

  /** Only the driver's place is added, which on a real node is the usual one. */
  private String installByTheReadme() {
    String readme = Shell.read(Needs.CHECKOUT.resolve("README.md"));
    List<String> lines =
        readme
            .substring(readme.indexOf("apt install"))
            .lines()
            .takeWhile(line -> !line.startsWith("```"))
            .toList();
    Shell.write(site.shared.resolve("burn"), BURN);
    site.root(
            "cd /mnt; "
                + lines.getFirst()
                + "\nprintf '%s\\n' "
                + Debian.DRIVER
                + " >>/etc/gpuacct/environment")
        .ok();
    return site.root(String.join("\n", lines.subList(1, lines.size()))).ok();
  }

  private String submit(String options, String script) {
    return site.as("alice", "sbatch --parsable " + options + " --wrap " + Shell.quoted(script))
        .ok()
        .strip();
  }

  private String output(String id) {
    return site.as("alice", "cat slurm-" + id + ".out").ok();
  }

  private String accounted(String id, String field) {
    return site.root("sacct -XPn -j " + id + " -o " + field).ok().strip();
  }

  private void assertTrueFigures(String id, int seconds, double share) {
    JsonNode job = site.awaitFinal(id);
    assertThat(job.findValuesAsString("uuid"))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(output(id).lines().findFirst().orElseThrow().split(" ", -1))
                .map(minor -> site.driver.uuid(Integer.parseInt(minor)))
                .toList());
    double elapsedSeconds = job.path("elapsed_seconds").asDouble();
    assertThat(elapsedSeconds)
        .as("without the health check")
        .isCloseTo(Double.parseDouble(accounted(id, "ElapsedRaw")), within(2.0));
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99.9);
    assertThat(job.path("utilization_pct").asDouble())
        .isCloseTo(100 * share * seconds / elapsedSeconds, within(0.5));
    Shell.eventually(
        () ->
            assertThat(Shell.figures(accounted(id, "AdminComment")).get("gpu_pct"))
                .isCloseTo(job.path("utilization_pct").asDouble(), within(0.051)));
  }

  @ParameterizedTest
  @MethodSource("sites")
  void jobsOfKnownLoadGetTrueFigures(String suite, String kind, String configure)
      throws IOException {
    site = new Debian(folder, suite, kind, HEALTH_CHECK + configure);
    assertThat(installByTheReadme()).containsPattern("ok +mapping").doesNotContain("FAILED");
    assertThat(site.root("journalctl -u slurmctld -u slurmd -o cat").ok())
        .doesNotContain("specified more than once");

    String pair = submit("--gres=gpu:2", "/mnt/burn 24 700 3000");
    // With PrologFlags=Serial, its Epilog would wait for the other's health check.
    String single =
        submit(
            "--gres=gpu:1",
            "srun /mnt/burn 31 200 1000 & perl -e '$x = \"x\" x 1e8; 1 while time - $^T < 31'; wait");

    assertTrueFigures(pair, 24, 0.7);
    assertTrueFigures(single, 31, 0.2);
    // C03, C04: its processes are found under a cgroup that has its node's name, and on 26.05 no
    // id.
    JsonNode host = site.awaitFinal(single).at("/hosts/0");
    assertThat(host.path("cpu_mean_cores").asDouble()).isBetween(0.05, 1.1);
    assertThat(host.path("memory_peak_bytes").asLong()).isBetween(100_000_000L, 400_000_000L);
    assertThat(host.path("memory_estimated").asBoolean())
        .isEqualTo(!site.root("cat /sys/fs/cgroup/cgroup.controllers").ok().contains("memory"));
    assertThat(site.root("gpuacct unassigned --format json").json()).isEmpty();
    assertThat(site.root("gpuacct nodes").ok())
        .containsPattern("node1 .* 4 of [34] .* ago .* ago +100.0% +-\n");
  }

  @Test
  void whatAUserAndAnAdminMeetOnAConfiglessSite() throws IOException {
    site = new Debian(folder, "trixie", "configless", HEALTH_CHECK);
    installByTheReadme();

    theLineThatAppendsLeavesNoFileOnAConfiglessNode();
    theReportInAJobIsUpToDateAndKeepsItsExitStatus();
    anEmptyCgroupKeepsNoGpu();
    assertThat(site.doctor("--job --user alice"))
        .contains("ok hook", "ok store", "ok write_back")
        .doesNotContain("FAILED");
    aChangeThatIsNotInForceGivesNoWrongFigure();
    aFailingHealthCheckLosesNoRelease();
  }

  private void theLineThatAppendsLeavesNoFileOnAConfiglessNode() {
    site.root(
            "cp /etc/slurmctld/slurm.conf /tmp/once; gpuacct setup slurm --undo | sh; ! grep gpuacct /etc/slurmctld/slurm.conf")
        .ok();
    site.root(
            "gpuacct setup slurm >>/etc/slurm/slurm.conf; test ! -e /etc/slurm/slurm.conf; cmp /tmp/once /etc/slurmctld/slurm.conf")
        .ok();
  }

  private void theReportInAJobIsUpToDateAndKeepsItsExitStatus() {
    String recipe =
        Shell.read(Needs.CHECKOUT.resolve("docs/user/jobs.md"))
            .lines()
            .filter(line -> line.startsWith("trap "))
            .findFirst()
            .orElseThrow();
    // It runs out of memory just after a sample has ended.
    String failing =
        submit(
            "--gres=gpu:1",
            recipe
                + "\nuntil [ $(($(date +%s) % 10)) = 1 ]; do sleep 0.1; done; /mnt/burn 6 500 79872; exit 3");
    String unheard =
        submit("--gres=gpu:1", "set -e; export GPUACCT_HOME=/tmp/no-server; " + recipe + "\ntrue");

    assertThat(site.awaitFinal(failing).path("state").asString()).isEqualTo("failed");
    assertThat(output(failing)).contains("78.0 GiB");
    assertThat(accounted(failing, "ExitCode")).isEqualTo("3:0");
    assertThat(site.awaitFinal(unheard).path("state").asString()).isEqualTo("completed");
    assertThat(output(unheard)).contains("gpuacct: ", "server");
  }

  /** C06. */
  private void anEmptyCgroupKeepsNoGpu() {
    String first = submit("--gres=gpu:4", "sed -n 's/^0:://p' /proc/self/cgroup");
    JsonNode before = site.awaitFinal(first);
    site.root("mkdir -p /sys/fs/cgroup" + output(first).strip()).ok();

    assertTrueFigures(submit("--gres=gpu:4", "/mnt/burn 20 800 100"), 20, 0.8);
    assertThat(site.awaitFinal(first)).isEqualTo(before);
  }

  /** It lists them with its first sample. */
  private void restartTheAgentAndAwaitItsGpus() {
    String listed = "/var/lib/gpuacct/agent/gpus";
    site.root("systemctl stop gpuacct-steward; rm " + listed + "; systemctl start gpuacct-steward")
        .ok();
    Shell.eventually(
        () ->
            assertThat(site.root("cat " + listed).ok().lines().skip(1))
                .hasSizeGreaterThanOrEqualTo(4));
  }

  private void aChangeThatIsNotInForceGivesNoWrongFigure() {
    // An agent that has seen no job yet.
    restartTheAgentAndAwaitItsGpus();
    assertThat(site.doctor("")).contains("ok mapping");
    site.root(
            "printf 'Name=gpu File=/dev/nvidia[2-3]\\nName=gpu File=/dev/nvidia[0-1]\\n' | tee /run/slurm/conf/gres.conf /etc/slurmctld/gres.conf")
        .ok();
    site.root("echo 'agent.interval = \"2s\"' >>/etc/gpuacct/gpuacct.toml").ok();
    String id = submit("--gres=gpu:1", "sleep 1");

    assertThat(site.awaitFinal(id).at("/unmeasured/0/cause").asString())
        .contains("changed since slurmd started");
    assertThat(site.doctor(""))
        .contains(
            "FAILED jobs node1: its latest job, " + id,
            "gres.conf was changed after slurmd started",
            "restart the agent, which runs with another agent.interval");
    site.root("systemctl restart slurmd gpuacct-steward").ok();
  }

  private void aFailingHealthCheckLosesNoRelease() {
    Shell.write(site.shared.resolve("unhealthy"), "");
    assertTrueFigures(submit("--gres=gpu:1", "/mnt/burn 20 500 100"), 20, 0.5);

    Shell.eventually(
        () ->
            assertThat(
                    site.root("gpuacct top --nodes --format json")
                        .json()
                        .findValuesAsString("state"))
                .containsOnly("drained"));
    assertThat(site.doctor("")).doesNotContain("FAILED", "restart the");
  }

  /**
   * Slurm's own plugin detects the stand-in driver's GPUs, and `slurmd -G` says what it makes of
   * them.
   */
  @Test
  void theListOfGpusIsSlurmdsOwn() throws IOException {
    site =
        new Debian(
            folder,
            "trixie",
            "",
            """
        mount -t tmpfs -o mode=755 driver /proc/driver
        mkdir /proc/driver/nvidia-caps /dev/nvidia-caps
        for gi in 1 2; do printf 'gpu0/gi%s/access %s\\ngpu0/gi%s/ci0/access %s\\n' $gi $((9 * gi + 3)) $gi $((9 * gi + 4)); done >/proc/driver/nvidia-caps/mig-minors
        for minor in 12 13 21 22; do mknod -m 666 /dev/nvidia-caps/nvidia-cap$minor c 236 $minor; done
        sed -i 's/^GresTypes=.*/GresTypes=gpu,shard/' slurm.conf
        """);
    installByTheReadme();

    assertSameList("gpu:4", "AutoDetect=nvml");
    assertSameList("gpu:h100:3,shard:6", "AutoDetect=nvml");
    assertSameList("gpu:h100:3", "AutoDetect=nvml\nName=gpu Type=h100 File=/dev/nvidia[0,2-3]");
    assertSameList(
        "gpu:hopper:2,gpu:h100:2",
        "AutoDetect=nvml\nName=gpu Type=hopper File=/dev/nvidia[2-3]\nName=gpu Type=h100 File=/dev/nvidia[0-1]");
    assertSameList(
        "gpu:3",
        "AutoDetect=nvml\nNodeName=node1 AutoDetect=off Name=gpu File=/dev/nvidia[0-1]\nName=gpu File=/dev/nvidia3");
    assertSameList(
        "gpu:b:1,gpu:a:2,gpu:b:1",
        "Name=gpu Type=a File=/dev/nvidia[0-1]\nName=gpu Type=B File=/dev/nvidia[2-3]");

    site.driver.quirks(0, "no-gaps");
    site.driver.slice(0, 4, 1);
    assertSameList(
        "gpu:m:1,gpu:w:1",
        "Name=gpu Type=w File=/dev/nvidia1\nName=gpu Type=m MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap[21-22]");
    assertSameList("gpu:5", "AutoDetect=nvml");
    // The small slice takes the longer type, h100, and so slurmd has none left for the last card.
    assertThat(slurmdsList("gpu:1g:1,gpu:h100_4g:1,gpu:h100:3", "AutoDetect=nvml").split(" "))
        .hasSize(4);
    assertThat(mapping()).startsWith("failed").contains("4 of the node's 5 GPUs");
    assertSameList("gpu:h100_1g:1,gpu:h100_4g:1,gpu:h100:3", "AutoDetect=nvml");

    // The hook is told of one type only.
    site.root("systemctl restart slurmctld slurmd").ok();
    restartTheAgentAndAwaitItsGpus();
    String id =
        submit(
            "--gres=gpu:h100_1g:1,gpu:h100_4g:1",
            "echo $CUDA_VISIBLE_DEVICES; until [ $(gpuacct job $SLURM_JOB_ID --format json 2>/dev/null | grep -o '\"MIG-' | wc -l) = 2 ]; do sleep 1; done");
    JsonNode job = site.awaitFinal(id);
    assertThat(job.findValuesAsString("uuid"))
        .as(() -> job.path("unmeasured") + site.root("journalctl -o cat -t gpuacct-agent").out())
        .hasSize(2)
        .containsExactlyInAnyOrder(output(id).strip().split(",", -1));
  }

  private void assertSameList(String resources, String gresConf) {
    String own = slurmdsList(resources, gresConf);
    assertThat(mapping())
        .as(gresConf)
        .matches("\\w+: Slurm's GPUs, from 0 on, are " + own + "(; but .*)?");
  }

  private String mapping() {
    return Shell.check(site.root("gpuacct doctor --format json"), "mapping");
  }

  private String slurmdsList(String resources, String gresConf) {
    site.root(
            "cd /etc/slurm; sed -i 's/Gres=gpu.*/Gres="
                + resources
                + "/' slurm.conf; echo "
                + Shell.quoted(gresConf)
                + " >gres.conf")
        .ok();
    return Pattern.compile("Gres Name=gpu .*Count=(\\d+) .*File=(\\S+)")
        .matcher(
            site.root("systemd-run --quiet --pipe --wait env " + Debian.DRIVER + " slurmd -G 2>&1")
                .ok())
        .results()
        .map(
            line ->
                line.group(1).equals("1") ? line.group(2).replaceFirst(".*,", "") : line.group(2))
        .map(
            files ->
                site.root("scontrol show hostnames " + Shell.quoted(files)).ok().lines().toList())
        .flatMap(
            files -> files.stream().skip(files.getFirst().contains("cap") ? files.size() - 1 : 0))
        .collect(Collectors.joining(" "));
  }
}
