package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** From an earlier release's .deb to this one's, with the server first and the agent later. */
@Tag("scheduler")
@EnabledIfSystemProperty(
    named = "release",
    matches = ".+",
    disabledReason = "it needs -Drelease, a folder with an earlier release's packages")
class UpgradeTest {
  /** So the agent stays old, as on another node, while the package is upgraded. */
  private static final String OLD_AGENT =
      """
  tar -xf /mnt/old/*.tar.gz -C /opt
  mkdir /etc/systemd/system/gpuacct-steward.service.d
  printf '[Service]\\nExecStart=\\nExecStart=%s agent --steward\\n' /opt/*/bin/gpuacct >/etc/systemd/system/gpuacct-steward.service.d/old.conf
  """;

  @TempDir Path folder;
  @AutoClose private Debian site;

  private String submit(String script) {
    return site.as("alice", "sbatch --parsable --gres=gpu:1 --wrap " + Shell.quoted(script))
        .ok()
        .strip();
  }

  private void awaitMoreSamples(String id) {
    double before = site.awaitJob(id, _ -> true).path("busy_gpu_seconds").asDouble(0);
    site.awaitJob(id, job -> job.path("busy_gpu_seconds").asDouble(0) > before + 3);
  }

  private void assertWhole(String id) {
    JsonNode job = site.awaitFinal(id);
    assertThat(job.path("state").asString()).isEqualTo("completed");
    assertThat(job.path("measured_pct").asDouble())
        .as(
            () ->
                site.root(
                        "gpuacct export samples --job "
                            + id
                            + " | cut -d, -f6-9; journalctl -o short-iso-precise -u 'gpuacct-*'")
                    .out())
        .isGreaterThan(99.5);
    assertThat(job.path("utilization_pct").asDouble()).isCloseTo(60, within(3.0));
    Shell.eventually(
        () -> assertThat(site.root("sacct -XPno AdminComment -j " + id).ok()).contains("gpu_pct="));
  }

  @Test
  void nothingIsLost() throws IOException {
    site = new Debian(folder, "trixie", "", "echo 'Name=gpu File=/dev/nvidia[0-3]' >gres.conf");
    IntStream.range(0, 4).forEach(minor -> site.driver.load(minor, 500, 300, 1024));
    for (Path file : Disk.list(Path.of(System.getProperty("release")))) {
      if (file.toString().matches(".*\\.(deb|tar\\.gz)")) {
        Files.copy(file, Disk.openFolder(site.shared.resolve("old")).resolve(file.getFileName()));
      }
    }
    site.root(
            "dpkg -i /mnt/old/*.deb\n"
                + OLD_AGENT
                + "printf '%s\\n' "
                + Debian.DRIVER
                + " >>/etc/gpuacct/environment; gpuacct setup slurm >>/etc/slurm/slurm.conf; systemctl restart slurmctld slurmd; systemctl daemon-reload; systemctl enable --now gpuacct-server gpuacct-steward")
        .ok();
    Shell.eventually(() -> site.root("test -e /var/lib/gpuacct/agent/gpus").ok());
    String ended = submit("sleep 8");
    String throughout = submit("until test -e /mnt/end; do sleep 0.1; done");
    assertWhole(ended);
    JsonNode before = site.awaitFinal(ended);

    site.root(
            "DEBIAN_FRONTEND=noninteractive apt-get -y -o Dpkg::Options::=--force-confold install /mnt/dist/target/*.deb")
        .ok();
    awaitMoreSamples(throughout);
    assertWhole(submit("sleep 8"));

    site.root(
            "rm -r /etc/systemd/system/gpuacct-steward.service.d; systemctl daemon-reload; systemctl restart gpuacct-steward; gpuacct setup slurm --apply; systemctl restart slurmctld slurmd")
        .ok();
    awaitMoreSamples(throughout);
    Shell.write(site.shared.resolve("end"), "");

    assertWhole(throughout);
    JsonNode after = site.awaitFinal(ended);
    before.properties().stream()
        .filter(field -> field.getValue().isValueNode())
        .forEach(
            field ->
                assertThat(after.path(field.getKey()))
                    .as(field.getKey())
                    .isEqualTo(field.getValue()));
    Shell.eventually(
        () ->
            assertThat(site.doctor(""))
                .contains("ok hooks", "ok steward")
                .doesNotContain("FAILED"));
  }
}
