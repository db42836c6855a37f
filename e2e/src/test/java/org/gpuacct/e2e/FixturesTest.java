package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * What each format version stored must open for good. A fixture is a stopped host's data folder,
 * with a backup: alice's job and an imported one are in the database, and bob's waits in the spool.
 * Its simulated GPUs were 60 % busy.
 */
@Tag("slow")
class FixturesTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  static List<Path> fixtures() throws IOException {
    return Disk.list(Needs.CHECKOUT.resolve("e2e/fixtures"));
  }

  private void unpack(Path fixture, String members) {
    shell = new Shell(folder);
    shell.bash("tar --no-same-owner -xf '" + fixture + "' " + members).ok();
    Shell.write(
        folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'\nagent.node = 'node1'");
  }

  private void assertStoredJobs() {
    Shell.eventually(
        () ->
            assertThat(shell.gpuacct("jobs").ok().replaceAll(" +", " "))
                .contains(
                    "1 first alice completed 2026-12-26 21:27 2026-12-26 21:28 2 59.7% 1.0 GiB 100.0%",
                    "900 * bob completed 2026-03-01 08:00 2026-03-01 10:00 1 40.0% 2.0 GiB 100.0%"));
    assertThat(shell.gpuacct("export", "samples", "--until", "2026-03-02").ok().lines())
        .hasSize(1 + 720);
    assertThat(
            shell
                .gpuacct(
                    "account",
                    "physics",
                    "--since",
                    "2026-03-01",
                    "--until",
                    "2026-03-02",
                    "--format",
                    "json")
                .json()
                .at("/total/busy_gpu_seconds")
                .asDouble())
        .isCloseTo(2880, within(1.0));
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void itsDatabaseOpensAndItsSpoolIsShipped(Path fixture) {
    unpack(fixture, "agent server");
    shell.start(List.of(Shell.GPUACCT), "up", "--scheduler", "local");

    assertStoredJobs();
    Shell.eventually(
        () -> {
          JsonNode spooled = shell.gpuacct("job", "2", "--format", "json").json();
          assertThat(spooled.path("gpu_seconds").asDouble()).isCloseTo(15, within(0.5));
          assertThat(spooled.path("utilization_pct").asDouble()).isCloseTo(60, within(1.0));
        });
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void itsBackupIsRestored(Path fixture) {
    unpack(fixture, "gpuacct.bak");
    shell.gpuacct("backup", "--restore", "gpuacct.bak").ok();
    shell.start(List.of(Shell.GPUACCT), "server");

    assertStoredJobs();
  }
}
