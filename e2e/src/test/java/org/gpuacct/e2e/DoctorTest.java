package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A workstation with cards of all three vendors, and stand-ins for their tools. */
@Tag("slow")
class DoctorTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;
  private FakeNvml driver;
  private FakeHost host;

  @BeforeEach
  void prepare() {
    driver = new FakeNvml(folder.resolve("driver")).plugIn(0);
    driver.load(0, 1000, 1000, 4096);
    host =
        new FakeHost(folder.resolve("host"))
            .amdCard(0, FakeHost.MI210, 0x83, 36)
            .amdLoad(0, 0, 6)
            .kfdNode(1, 0x83, 0, 128)
            .intelCards(2);
    host.write("level-zero/load.0-1", "80 100");
    shell = new Shell(folder);
    shell.environment.putAll(driver.environment());
    shell.environment.putAll(host.environment());
    shell.environment.merge(
        "LD_LIBRARY_PATH", ":" + FakeHost.levelZero().getParent(), String::concat);
    shell.environment.merge("PATH", folder.resolve("bin") + ":", (old, own) -> own + old);
  }

  private void tool(String name, String output) {
    Shell.write(folder.resolve("bin/" + name), "#!/bin/sh\ncat <<'END'\n" + output + "\nEND\n");
  }

  @Test
  void listsEachGpuWithWhatItLacksAndWhy() {
    driver.plugIn(0, 1, 2).slice(1, 3);
    driver.quirks(1, "no-gpm");
    driver.quirks(2, "lost");

    Shell.Result result = shell.gpuacct("doctor");

    assertThat(result.out().replaceAll("\\s+", " "))
        .containsSubsequence(
            "AMD GPU 0: Simulated Instinct is GPU-0000000000000083 at /dev/dri/renderD128 gives utilization, memory used",
            "Intel GPU 0.0: Simulated Max tile",
            "Intel GPU 0.1",
            "NVIDIA GPU 0: Simulated H100",
            "gives utilization, memory bandwidth, SM activity, tensor activity",
            "NVIDIA GPU 1.0: Simulated H100 MIG 3g.40gb",
            "lacks utilization, memory bandwidth, SM activity, tensor activity, video activity,",
            "fp16 activity: this card does not measure its slices",
            "NVIDIA GPU 2 FAILS: the GPU has fallen off the bus");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void findsAWrongClockAnOpenFolderAndADeadMailServer() throws IOException {
    Shell.write(folder.resolve("gpuacct.toml"), "mail.smtp = '127.0.0.1:" + Shell.freePort() + "'");
    Disk.setRights(folder.resolve("gpuacct.toml"), "rw-r--r--");
    Disk.openFolder(folder.resolve("server"));
    try (ServerSocketChannel server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(folder.resolve("server.sock")))) {
      Thread.startVirtualThread(() -> answerFromThePast(server));

      Shell.Result doctor = shell.gpuacct("doctor", "--scheduler", "local", "--format", "json");

      assertThat(Shell.check(doctor, "clock"))
          .startsWith("failed")
          .contains("ahead of the server's", "NTP");
      assertThat(Shell.check(doctor, "permissions")).startsWith("failed").contains("chmod 700");
      assertThat(Shell.check(doctor, "mail")).startsWith("failed").contains("set mail.smtp");
      assertThat(doctor.status()).isEqualTo(1);
    }
  }

  @Test
  void aHostWithNoGpuIsCheckedToo() {
    shell.environment.remove("LD_LIBRARY_PATH");
    shell.environment.put("GPUACCT_HOST_ROOT", folder.toString());

    assertThat(shell.gpuacct("doctor", "--scheduler", "local").ok().replaceAll("\\s+", " "))
        .contains("no NVIDIA driver", "skipped driver", "ok configuration");

    Shell.write(folder.resolve("agent/gpus"), "version=1");
    assertThat(Shell.check(shell.gpuacct("doctor", "--format", "json"), "driver"))
        .startsWith("failed: no GPU is found now");
    Shell.write(folder.resolve("sys/bus/pci/devices/0000:17:00.0/class"), "0x030200\n");
    assertThat(Shell.check(shell.gpuacct("doctor", "--format", "json"), "driver"))
        .startsWith("failed: this host has GPUs");
    Shell.write(folder.resolve("gpuacct.toml"), "server.lisen = 'x'");
    assertThat(Shell.check(shell.gpuacct("doctor", "--format", "json"), "configuration"))
        .startsWith("failed: ")
        .contains("server.listen");
  }

  private static void answerFromThePast(ServerSocketChannel server) {
    while (server.isOpen()) {
      try (SocketChannel caller = server.accept()) {
        caller.read(ByteBuffer.allocate(1 << 16));
        caller.write(
            UTF_8.encode(
                "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\nConnection: close\r\nContent-Length: 2\r\n\r\n[]"));
      } catch (IOException _) {
        // The caller only looked whether anything answers, or the test is over.
      }
    }
  }

  @Test
  void comparesTheReadingsWithEachVendorsTool() {
    tool("nvidia-smi", driver.uuid(0) + ", 100, 4096, 361.20, [N/A]");
    tool(
        "xpu-smi",
        "Timestamp, DeviceId, GPU Utilization (%), GPU Power (W), GPU Core Temperature (Celsius Degree), GPU Memory Used (MiB)\n06:14:46.000,    0, 40.00, 298.61, 62.00, 100.00");
    tool(
        "rocm-smi",
        "WARNING: x\n{\"card3\": {\"PCI Bus\": \"0000:83:00.0\", \"GPU use (%)\": \"55\", \"Current Socket Graphics Package Power (W)\": \"36.0\"}, \"system\": {}}");

    Shell.Result result = shell.gpuacct("doctor", "--hardware", "--format", "json");

    assertThat(JsonMapper.shared().readTree(result.out()).findValuesAsString("verdict"))
        .as(result.out())
        .containsExactly(
            "agrees", "agrees", "agrees", "unknown", "differs", "unknown", "agrees", "unknown",
            "agrees", "agrees", "agrees", "agrees");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void aComparisonWithNothingProvesNothing() {
    tool("nvidia-smi", driver.uuid(0) + ", [N/A], [N/A], [N/A], [N/A]");
    shell.environment.putAll(driver.environment());
    shell.environment.put("GPUACCT_HOST_ROOT", folder.toString());

    Shell.Result result = shell.gpuacct("doctor", "--hardware");

    assertThat(result.err()).contains("nothing was compared");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void runNeverTakesAWholeCardTogetherWithASlice() {
    driver.plugIn(0, 1).slice(1, 3);
    shell.environment.putAll(driver.environment());
    shell.environment.put("GPUACCT_HOST_ROOT", folder.toString());

    shell.gpuacct("run", "--gpus", "2", "--", "true").isRefusal(1, "only 1 of 2 GPUs of one kind");
  }

  @Test
  void readsWhatTheRealToolsPrint() {
    tool("rocm-smi", Shell.read(Needs.recordings().resolve("amd/rocm-smi-mi100-rocm602.json")));
    tool("xpu-smi", Shell.read(Needs.recordings().resolve("intel/xpu-smi-dump.csv")));
    shell.environment.put("LD_LIBRARY_PATH", FakeHost.levelZero().getParent().toString());

    assertThat(shell.gpuacct("doctor", "--hardware").out().replaceAll(" +", " "))
        .contains(
            "AMD GPU 0 utilization 0.0% 0.0% rocm-smi agrees",
            "AMD GPU 0 memory 6 MiB 6 MiB rocm-smi agrees",
            "AMD GPU 0 power 36 W 36 W rocm-smi agrees",
            "AMD GPU 0 temperature 50 C 53 C rocm-smi agrees",
            "Intel GPU 0 utilization 40.0% 0.0% xpu-smi differs",
            " W 15 W xpu-smi differs");
  }

  @Test
  void runTakesOneVendorsGpuAndHidesTheOthers() {
    shell.environment.put("CUDA_VISIBLE_DEVICES", "");
    shell.environment.put("ROCR_VISIBLE_DEVICES", "");

    String seen =
        shell
            .gpuacct(
                "run",
                "--gpus",
                "1",
                "--summary",
                "job.json",
                "--",
                "sh",
                "-c",
                "sleep 1; env | grep -E 'VISIBLE|MASK' | sort")
            .ok();

    assertThat(seen)
        .isEqualTo("CUDA_VISIBLE_DEVICES=\nROCR_VISIBLE_DEVICES=\nZE_AFFINITY_MASK=0,1\n");
    JsonNode job = JsonMapper.shared().readTree(folder.resolve("job.json").toFile());
    assertThat(job.path("gpus").findValuesAsString("slice")).containsExactly("0", "1");
    assertThat(job.path("gpu_seconds").asDouble())
        .isCloseTo(job.path("elapsed_seconds").asDouble(), within(0.01));
    assertThat(job.path("utilization_pct").asDouble()).isCloseTo(40, within(0.5));
  }
}
