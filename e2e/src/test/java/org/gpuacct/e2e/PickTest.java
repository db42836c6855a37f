package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A workstation with four GPUs, several users and no daemon. */
@Tag("scheduler")
class PickTest {
  private static final String WAIT = "until [ -e /run/cluster/done ]; do sleep 0.2; done";

  @TempDir Path folder;
  @AutoClose private Cluster host;

  @BeforeEach
  void start() throws IOException {
    host = new Cluster(folder, "workstation", Map.of("GPUS", "4"), 1, "10s", "", "");
    host.driver("node1").plugIn(2, 3, 0, 1);
  }

  private Shell.Result as(String user, String script) {
    return host.as(user, "export " + Cluster.DRIVER + "; " + script + "; exit");
  }

  /** Runs a script in a shell that then stays, and returns what it printed. */
  private String inLastingShell(String user, String script) {
    Shell.Running shell =
        host.startAs(user, "export " + Cluster.DRIVER + "; " + script + "; echo .; " + WAIT);
    Shell.eventually(() -> assertThat(shell.out()).endsWith(".\n"));
    return shell.out().replace(".\n", "").strip();
  }

  @Test
  void ofFortyCallersAtOnceFourWinADifferentGpuEach() {
    List<Shell.Running> users =
        Stream.of("alice", "bob")
            .map(
                user ->
                    host.startAs(
                        user,
                        "export "
                            + Cluster.DRIVER
                            + "; for i in {1..20}; do (gpu=$(gpuacct pick); echo \"$? $gpu\"; "
                            + WAIT
                            + ") & done; wait"))
            .toList();
    Supplier<List<String>> answers =
        () -> users.stream().flatMap(user -> user.out().lines()).toList();
    Shell.eventually(() -> assertThat(answers.get()).hasSize(40));

    assertThat(answers.get())
        .filteredOn(answer -> !answer.equals("1 "))
        .hasSize(4)
        .doesNotHaveDuplicates()
        .allMatch(answer -> answer.startsWith("0 GPU-"));

    Shell.write(host.root().resolve("done"), "");
    users.forEach(Shell.Running::finish);
    assertThat(as("carol", "gpuacct pick --gpus 4").ok().split(",", -1)).hasSize(4);
  }

  @Test
  void aLeaseOutlastsSubstitutionsAndWrappersAndIsAllOrNothing() {
    String first =
        inLastingShell("alice", "gpu=$(timeout 60 gpuacct pick 2>/dev/null | cat); echo $gpu");
    String number =
        inLastingShell(
            "bob",
            "CUDA_VISIBLE_DEVICES=`get_CUDA_VISIBLE_DEVICES` || exit; echo $CUDA_VISIBLE_DEVICES");

    assertThat(List.of(first, number)).containsExactly(host.driver("node1").uuid(2), "1");
    as("carol", "gpuacct pick --gpus 3").isRefusal(1, "only 2 of 3", "GPU 0: alice", "GPU 1: bob");
    assertThat(as("carol", "gpuacct pick --gpus 2").ok().strip())
        .isEqualTo(host.driver("node1").uuid(0) + "," + host.driver("node1").uuid(1));
  }

  @Test
  void aLeaseOutlastsAWrapperScriptAndAShellStartedForTheCallAlone() {
    Shell.write(host.root().resolve("bin/wrapper"), "#!/bin/sh\ngpuacct pick\n");
    String perl = "perl -e 'print `gpuacct pick 2>&1 | cat`, `gpuacct pick 2>&1 | cat`'";

    assertThat(as("alice", "echo $(wrapper); echo $(wrapper); " + perl).ok().lines())
        .hasSize(4)
        .doesNotHaveDuplicates()
        .allMatch(line -> line.startsWith("GPU-"));
  }

  @Test
  void passesOverOthersProcessesSickGpusAndThoseThatAreNotVisible() {
    inLastingShell(
        "bob",
        "load node1 2 1 600000 0 0 & until grep -q . /run/cluster/node1/driver/pids.2; do sleep 0.1; done");
    host.driver("node1").quirks(3, "lost");

    assertThat(as("alice", "gpuacct pick").ok().strip()).isEqualTo(host.driver("node1").uuid(0));
    assertThat(
            as("alice", "CUDA_VISIBLE_DEVICES=" + host.driver("node1").uuid(1) + " gpuacct pick")
                .ok()
                .strip())
        .isEqualTo(host.driver("node1").uuid(1));
    as("alice", "gpuacct pick --gpus 3").isRefusal(1, "of bob");
  }

  @Test
  void runTakesItsGpusInTheSameWayAndGivesThemBack() {
    inLastingShell("bob", "gpuacct pick");

    Shell.Result run =
        as(
            "alice",
            "gpuacct run --gpus 2 --summary job.json -- sh -c 'echo $CUDA_VISIBLE_DEVICES; unset CUDA_VISIBLE_DEVICES; gpuacct pick; exit'");

    FakeNvml driver = host.driver("node1");
    assertThat(run.ok().lines())
        .containsExactly(driver.uuid(3) + "," + driver.uuid(0), driver.uuid(1));
    assertThat(as("alice", "cat job.json").json().findValuesAsString("uuid"))
        .containsExactly(driver.uuid(3), driver.uuid(0));
    as("alice", "gpuacct pick --gpus 3").ok();
    as("alice", "gpuacct run --gpus 4 -- touch ran").isRefusal(1, "only 3 of 4");
  }

  @Test
  void theDropInPrintsMinusOneWithNoDriver() {
    Shell.Result result = host.as("alice", "get_CUDA_VISIBLE_DEVICES; exit");

    assertThat(List.of(result.out(), result.status())).containsExactly("-1\n", 1);
    assertThat(result.err()).contains("no NVIDIA driver");
  }
}
