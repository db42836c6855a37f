package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.gpuacct.core.host.Disk;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * What `dist/build` leaves, as an admin and a user meet it on a clean Debian with systemd and a
 * current Slurm.
 */
@Tag("scheduler")
class PackagesTest {
  private static final String DRIVER = "LD_LIBRARY_PATH=/mnt/lib FAKE_NVML=/mnt/driver";

  @TempDir Path folder;
  @AutoClose private Shell shell;
  private Shell.Running debian;

  @BeforeEach
  void open() {
    shell = new Shell(folder);
    shell.environment.clear();
    shell.environment.put("PATH", "/usr/sbin:/usr/bin");
  }

  private static Path built(String ending) throws IOException {
    Path target = Needs.CHECKOUT.resolve("dist/target");
    List<Path> found =
        Files.exists(target)
            ? Disk.list(target).stream().filter(file -> file.toString().endsWith(ending)).toList()
            : List.of();
    Needs.that(found.size() == 1, "the packages from dist/build");
    return found.getFirst();
  }

  private void boot() throws IOException {
    Needs.root();
    Path root = Needs.CHECKOUT.resolve(".build/debian");
    Needs.that(Files.exists(root), "the Debian that ./check makes");
    Path shared = Disk.openFolder(folder.resolve("mnt"));
    Files.copy(
        FakeNvml.library(), Disk.openFolder(shared.resolve("lib")).resolve("libnvidia-ml.so.1"));
    Files.copy(built(".deb"), shared.resolve("gpuacct.deb"));
    Files.copy(built(".tar.gz"), shared.resolve("gpuacct.tar.gz"));
    FakeNvml driver = new FakeNvml(shared.resolve("driver")).plugIn(0, 1, 2, 3);
    IntStream.range(0, 4).forEach(minor -> driver.load(minor, 500, 300, 1024));
    debian =
        shell.start(
            List.of(
                Needs.CHECKOUT.resolve("e2e/clusters/debian").toString(),
                root.toString(),
                shared.toString()));
    Shell.eventually(
        () -> assertThat(!debian.out().isEmpty() || !debian.process().isAlive()).isTrue());
    assertThat(debian.out()).as(debian.err()).isNotEmpty();
    Shell.eventually(() -> assertThat(root("sinfo -ho %t").out()).isEqualTo("idle\n"));
  }

  @AfterEach
  void halt() {
    if (debian != null) {
      debian.process().destroy();
      debian.finish();
    }
  }

  private Shell.Running start(String user, String script) {
    return shell.start(
        List.of(
            "nsenter",
            "--target",
            debian.out().strip(),
            "--mount",
            "--pid",
            "--net",
            "--uts",
            "--ipc",
            "runuser",
            "-l",
            user,
            "-c",
            "set -eo pipefail; " + script));
  }

  private Shell.Result as(String user, String script) {
    return start(user, script).finish();
  }

  private Shell.Result root(String script) {
    return as("root", script);
  }

  private String doctor() {
    return root("gpuacct doctor").out().replaceAll("\\s+", " ");
  }

  private void awaitJob(String id, Predicate<JsonNode> condition) {
    Shell.eventually(
        () ->
            assertThat(List.of(as("alice", "gpuacct job --format json " + id).json()))
                .allMatch(condition));
  }

  @Test
  void theDebIsInstalledRunsAJobIsUpgradedAndRemoved() throws IOException {
    boot();
    root("! command -v java && cp /etc/slurm/slurm.conf /mnt/before.conf && dpkg -i /mnt/gpuacct.deb")
        .ok();
    assertThat(root("systemd-analyze verify /usr/lib/systemd/system/gpuacct-* 2>&1").ok())
        .isEmpty();
    assertThat(as("alice", "gpuacct --version").ok())
        .matches("gpuacct [\\d.]+ \\(\\w+(-dirty)?\\)\n");
    assertThat(as("alice", "man gpuacct-token-create").ok()).contains("--personal", "EXAMPLES");
    assertThat(
            as(
                    "alice",
                    "set +e; . /usr/share/bash-completion/completions/gpuacct; COMP_WORDS=(gpuacct job --pl) COMP_CWORD=2 COMP_LINE='gpuacct job --pl'; _complete_gpuacct; echo ${COMPREPLY[@]}")
                .out())
        .isEqualTo("--plot\n");
    root("printf '%s\\n' " + DRIVER + " >>/etc/gpuacct/environment").ok();
    assertThat(doctor())
        .contains(
            "FAILED hooks the running Slurm lacks Prolog",
            "FAILED agent none runs",
            "FAILED server this host has neither");

    root("echo 'agent.interval = \"1s\"' >>/etc/gpuacct/gpuacct.toml").ok();
    root("for _ in 1 2; do gpuacct setup slurm >>/etc/slurm/slurm.conf; done; systemctl restart slurmctld slurmd; systemctl enable --now gpuacct-server gpuacct-steward")
        .ok();
    Shell.eventually(
        () ->
            assertThat(doctor())
                .contains("ok hooks", "ok agent", "ok clock", "ok steward", "warning mail")
                .doesNotContain("FAILED"));
    assertThat(root("ps -o user= -p $(systemctl show -P MainPID gpuacct-server)").ok())
        .isEqualTo("gpuacct\n");
    assertThat(root("cat /proc/$(pgrep -f '[P]robeMain')/maps").ok()).contains("lean.jsa");

    String id =
        as(
                "alice",
                "sbatch --parsable --gres=gpu:2 --wrap 'until test -e /mnt/end; do sleep 0.1; done'")
            .ok()
            .strip();
    awaitJob(id, job -> job.path("busy_gpu_seconds").asDouble(0) > 4);
    upgrade();
    Shell.write(folder.resolve("mnt/end"), "");
    awaitJob(id, job -> job.hasNonNull("end") && job.path("state").asString().equals("completed"));
    JsonNode job = as("carol", "gpuacct job --format json " + id).json();
    assertThat(job.path("utilization_pct").asDouble()).isCloseTo(60, within(2.0));
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(50);
    as("bob", "gpuacct job " + id).isRefusal(1, "no GPU job");
    Shell.eventually(
        () -> assertThat(root("sacct -XPno AdminComment -j " + id).ok()).contains("gpu_pct="));
    assertThat(root("journalctl -o cat -t gpuacct-server -t gpuacct-agent").ok())
        .contains("the server is running")
        .doesNotContain("gpuacct: ", "\tat ", "held up");

    remove();
    useTheTarball(id);
  }

  private void upgrade() {
    String daemons = "systemctl show -P MainPID gpuacct-server gpuacct-steward";
    List<String> before = root(daemons).ok().lines().filter(line -> !line.isEmpty()).toList();
    root("dpkg-deb -R /mnt/gpuacct.deb /tmp/next; sed -i 's/^Version: .*/&.1/' /tmp/next/DEBIAN/control; dpkg-deb -Znone -b /tmp/next; dpkg -i /tmp/next.deb; rm -r /tmp/next*")
        .ok();
    assertThat(root(daemons).ok().lines()).doesNotContainAnyElementsOf(before).doesNotContain("0");
    assertThat(root("cat /etc/gpuacct/gpuacct.toml").ok()).contains("\nagent.interval");
  }

  /** A `gpuacct run` loses its files meanwhile. */
  private void remove() {
    Shell.Running run =
        start(
            "bob",
            DRIVER
                + " gpuacct run -- sh -c 'echo begun; while test -e /usr/lib/gpuacct; do sleep 0.1; done; exit 7'");
    Shell.eventually(() -> assertThat(run.out()).contains("begun"));
    root("dpkg --purge gpuacct; test -s /var/lib/gpuacct/server/gpuacct.db; ! pgrep -u gpuacct")
        .ok();
    assertThat(run.finish().status()).as(run.err()).isEqualTo(7);
    assertThat(run.err()).contains("Utilization");
    assertJobsRun();
  }

  private void assertJobsRun() {
    assertThat(as("alice", "srun --gres=gpu:1 echo ran").ok()).isEqualTo("ran\n");
    Shell.eventually(() -> assertThat(root("sinfo -ho %t").out()).isEqualTo("idle\n"));
  }

  private void useTheTarball(String oldJob) {
    root("mount -t tmpfs -o mode=755 shared /opt; tar -xf /mnt/gpuacct.tar.gz -C /opt; mount -o remount,ro /opt")
        .ok();
    String gpuacct = root("ls /opt/*/bin/gpuacct").ok().strip();
    assertThat(as("bob", DRIVER + " " + gpuacct + " run -- sleep 1 2>&1").ok())
        .contains("Utilization");
    as("bob", "JAVA_TOOL_OPTIONS=-XX:AOTMode=on " + gpuacct + " --version").ok();
    assertThat(as("bob", gpuacct + " demo").ok()).contains("simulated");
    assertThat(
            as(
                    "bob",
                    "printf 'timestamp, utilization.gpu [%%]\\n2026/03/01 08:00:00.000, 40 %%\\n2026/03/01 08:00:01.000, 40 %%\\n' >log; "
                        + gpuacct
                        + " report log")
                .ok())
        .contains("40.0%");

    Shell.Running server = start("root", gpuacct + " server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    assertThat(as("alice", gpuacct + " job " + oldJob).ok()).contains("completed");

    root(gpuacct
            + " setup slurm --undo | sh; diff -B /mnt/before.conf /etc/slurm/slurm.conf; test ! -e /etc/gpuacct/true")
        .ok();
    assertJobsRun();
  }

  /** With no systemd running, as in a node's image. */
  @Test
  void theRpmHasItsFilesAndItsScriptsRun() throws IOException {
    String rpm = "rpm --dbpath $PWD/db ";
    String file = " " + built(".rpm");
    assertThat(shell.bash(rpm + "--checksig" + file).ok()).contains("digests OK");
    assertThat(shell.bash(rpm + "-qp --configfiles" + file).ok().lines())
        .containsExactly("/etc/gpuacct/environment", "/etc/gpuacct/gpuacct.toml");
    String inDeb =
        shell
            .bash(
                "dpkg-deb --fsys-tarfile "
                    + built(".deb")
                    + " | tar -t | grep -v '/$' | cut -c 2- | sort")
            .ok();
    assertThat(
            shell
                .bash(
                    rpm
                        + "-qp --qf '[%{FILEMODES:perms} %{FILEUSERNAME} %{FILENAMES}\\n]'"
                        + file
                        + " | awk '!/^d/ && $2 == \"root\" { print $3 }' | sort")
                .ok())
        .isEqualTo(inDeb)
        .contains("/usr/bin/gpuacct\n");

    Needs.root();
    Path debianRoot = Needs.CHECKOUT.resolve(".build/debian");
    Needs.that(Files.exists(debianRoot), "the Debian that ./check makes");
    Shell.write(
        folder.resolve("script"),
        """
        mkdir image; mount -t tmpfs image image; cd image; mkdir upper work root
        mount -t overlay -o lowerdir=$1,upperdir=upper,workdir=work root root
        mount -t proc proc root/proc
        rpm --root $PWD/root --nodeps -i $2
        chroot root sh -ec 'id gpuacct; systemctl enable gpuacct-agent; gpuacct setup slurm'
        rpm --root $PWD/root --nodeps -U --replacepkgs $2
        rpm --root $PWD/root --nodeps -V gpuacct
        chroot root systemctl is-enabled gpuacct-agent
        rpm --root $PWD/root -e gpuacct
        find root/etc/gpuacct root/etc/systemd root/usr/lib -path '*gpuacct*' ! -type d
        """);
    assertThat(
            shell
                .bash("unshare --mount --pid --fork --net bash -e script " + debianRoot + file)
                .ok())
        .contains("(gpuacct)", "Prolog=")
        .endsWith("enabled\nroot/etc/gpuacct/true\n");
  }
}
