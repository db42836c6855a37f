package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DaemonTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
    Shell.write(
        folder.resolve("gpuacct.toml"),
        "[agent]\ninterval = \"1s\"\n[server]\nlisten = \"127.0.0.1:0\"\n[mail]\nsendmail = \"/bin/true\"\n");
  }

  private Shell.Running up() {
    Shell.Running up = shell.start(List.of(Shell.GPUACCT), "up", "--scheduler", "local");
    Shell.eventually(() -> assertThat(up.err()).contains("the agent is running"));
    return up;
  }

  @Test
  void outlivesAMissingDriverAndStopsCleanly() {
    FakeNvml driver = new FakeNvml(folder.resolve("driver"));
    shell.environment.putAll(driver.environment());
    Shell.Running up = up();
    Shell.eventually(() -> assertThat(up.err()).contains("trying again every 30 s"));
    assertThat(shell.gpuacct("jobs", "--format", "json").json()).isEmpty();
    shell.gpuacct("job", "77").isRefusal(1, "no GPU job 77");
    shell.gpuacct("server").isRefusal(1, "another server");
    shell.gpuacct("agent", "--scheduler", "local").isRefusal(1, "another agent");

    driver.plugIn(0);
    Shell.eventually(() -> assertThat(up.err()).contains("the GPUs can be read now"));
    up.process().destroy();

    assertThat(up.finish().status()).isZero();
    assertThat(up.err()).containsOnlyOnce("trying again");
    shell.gpuacct("jobs").isRefusal(1, "no server", "gpuacct up");
  }

  @Test
  void namesALostGpuAndAStuckOneOnceAndPilesNothingUp() throws IOException {
    FakeNvml driver = new FakeNvml(folder.resolve("driver")).plugIn(0, 1, 2);
    driver.quirks(0, "lost");
    shell.environment.putAll(driver.environment());
    Shell.Running up = up();
    Shell.eventually(
        () ->
            assertThat(up.err()).contains("GPU 0 cannot be read (the GPU has fallen off the bus)"));

    driver.quirks(1, "hang");
    Shell.eventually(
        () -> assertThat(up.err()).contains("GPU 1 cannot be read (a call to the driver hangs)"));
    // A second probe may be trying the lost GPU just now.
    Shell.eventually(
        () -> {
          List<ProcessHandle> probes = up.process().children().toList();
          assertThat(probes).hasSize(1);
          assertThat(Disk.list(Path.of("/proc/" + probes.getFirst().pid() + "/task")))
              .filteredOn(task -> Shell.read(task.resolve("comm")).startsWith("NVIDIA GPU"))
              .hasSize(3);
        });

    driver.quirks(1, "");
    Shell.eventually(() -> assertThat(up.err()).contains("GPU 1 answers again"));
    assertThat(up.err())
        .containsOnlyOnce("gpuacct: NVIDIA GPU 0")
        .containsOnlyOnce("has a fault")
        .containsOnlyOnce("hangs")
        .doesNotContain("GPU 2");
  }

  @Test
  void refusesAPortThatIsTaken() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Shell.write(
          folder.resolve("gpuacct.toml"),
          "server.listen = \"127.0.0.1:" + taken.getLocalPort() + "\"");

      shell.gpuacct("server").isRefusal(1, "cannot listen", "server.listen");
    }
  }

  @Test
  void refusesADamagedDatabaseAndLeavesItAlone() {
    Path database =
        Shell.write(
            folder.resolve("server/gpuacct.db"),
            "not a database, but someone's only copy of something\n".repeat(100));

    shell.gpuacct("server").isRefusal(1, "gpuacct.db cannot be opened");

    assertThat(database).content().startsWith("not a database");
  }
}
