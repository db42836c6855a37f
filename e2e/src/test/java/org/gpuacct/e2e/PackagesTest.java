package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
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
  @TempDir Path folder;
  @AutoClose private Shell shell;
  @AutoClose private Debian debian;

  private Shell.Result as(String user, String script) {
    return debian.as(user, script);
  }

  private Shell.Result root(String script) {
    return debian.root(script);
  }

  @Test
  void theDebIsInstalledRunsAJobIsUpgradedAndRemoved() throws IOException {
    debian = new Debian(folder, "trixie", "", "");
    IntStream.range(0, 4).forEach(minor -> debian.driver.load(minor, 500, 300, 1024));
    root("! command -v java && cp /etc/slurm/slurm.conf /mnt/before.conf && dpkg -i /mnt/dist/target/*.deb")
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
    assertThat(debian.doctor("")).contains("FAILED driver");
    root("printf '%s\\n' " + Debian.DRIVER + " >>/etc/gpuacct/environment").ok();
    assertThat(debian.doctor(""))
        .contains(
            "FAILED hooks the running Slurm lacks Prolog",
            "FAILED agent none runs",
            "FAILED server this host has neither");

    root("echo 'agent.interval = \"1s\"' >>/etc/gpuacct/gpuacct.toml").ok();
    root("for _ in 1 2; do gpuacct setup slurm >>/etc/slurm/slurm.conf; done; systemctl restart slurmctld slurmd; systemctl enable --now gpuacct-server gpuacct-steward")
        .ok();
    Shell.eventually(
        () ->
            assertThat(debian.doctor(""))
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
    debian.awaitJob(id, job -> job.path("busy_gpu_seconds").asDouble(0) > 4);
    upgrade();
    Shell.write(folder.resolve("mnt/end"), "");
    debian.awaitJob(
        id, job -> job.hasNonNull("end") && job.path("state").asString().equals("completed"));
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
    root("dpkg-deb -R /mnt/dist/target/*.deb /tmp/next; sed -i 's/^Version: .*/&.1/' /tmp/next/DEBIAN/control; dpkg-deb -Znone -b /tmp/next; dpkg -i /tmp/next.deb; rm -r /tmp/next*")
        .ok();
    assertThat(root(daemons).ok().lines()).doesNotContainAnyElementsOf(before).doesNotContain("0");
    assertThat(root("cat /etc/gpuacct/gpuacct.toml").ok()).contains("\nagent.interval");
  }

  /** A `gpuacct run` loses its files meanwhile. */
  private void remove() {
    Shell.Running run =
        debian.start(
            "bob",
            Debian.DRIVER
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
    root("mount -t tmpfs -o mode=755 shared /opt; tar -xf /mnt/dist/target/*.tar.gz -C /opt; mount -o remount,ro /opt")
        .ok();
    String gpuacct = root("ls /opt/*/bin/gpuacct").ok().strip();
    assertThat(as("bob", Debian.DRIVER + " " + gpuacct + " run -- sleep 1 2>&1").ok())
        .contains("Utilization");
    as("bob", "JAVA_TOOL_OPTIONS=-XX:AOTMode=on " + gpuacct + " --version").ok();
    assertThat(as("bob", gpuacct + " demo").ok()).contains("simulated", "Next:");
    assertThat(
            as(
                    "bob",
                    "printf 'timestamp, utilization.gpu [%%]\\n2026/03/01 08:00:00.000, 40 %%\\n2026/03/01 08:00:01.000, 40 %%\\n' >log; "
                        + gpuacct
                        + " report log")
                .ok())
        .contains("40.0%");

    Shell.Running server = debian.start("root", gpuacct + " server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    assertThat(as("alice", gpuacct + " job " + oldJob).ok()).contains("completed");

    root(gpuacct
            + " setup slurm --undo | sh; diff /mnt/before.conf /etc/slurm/slurm.conf; test ! -e /etc/gpuacct/true")
        .ok();
    assertJobsRun();
  }

  /** With no systemd running, as in a node's image. */
  @Test
  void theRpmHasItsFilesAndItsScriptsRun() throws IOException {
    shell = new Shell(folder);
    shell.environment.clear();
    shell.environment.put("PATH", "/usr/sbin:/usr/bin");
    String rpm = "rpm --dbpath $PWD/db ";
    String file = " " + Debian.built(".rpm");
    assertThat(shell.bash(rpm + "--checksig" + file).ok()).contains("digests OK");
    assertThat(shell.bash(rpm + "-qp --configfiles" + file).ok().lines())
        .containsExactly("/etc/gpuacct/environment", "/etc/gpuacct/gpuacct.toml");
    String inDeb =
        shell
            .bash(
                "dpkg-deb --fsys-tarfile "
                    + Debian.built(".deb")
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
    Path debianRoot = Debian.tree("trixie");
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
