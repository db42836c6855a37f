package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Tag("slow")
class RunTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;
  private FakeNvml driver;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
    driver = new FakeNvml(folder.resolve("driver")).plugIn(0, 1);
    shell.environment.putAll(driver.environment());
  }

  private JsonNode summary() {
    return JsonMapper.shared().readTree(folder.resolve("job.json"));
  }

  @Test
  void reportsEachGpuAndKeepsTheCommandsOutputApart() {
    driver.load(0, 10, 8, 2048);

    Shell.Result result =
        shell.gpuacct(
            "run",
            "--summary",
            "job.json",
            "--plot",
            "--",
            "sh",
            "-c",
            "echo hello; sleep 3; exit 7");

    assertThat(result.status()).isEqualTo(7);
    assertThat(result.out()).isEqualTo("hello\n");
    assertThat(result.err()).contains("Utilization", "2.0 GiB", "Memory used");
    assertThat(summary().path("state").asString()).isEqualTo("failed");
    assertThat(summary().path("measured_pct").asDouble()).isGreaterThan(99.5);
    assertThat(summary().at("/gpus/0/utilization_pct").asDouble()).isCloseTo(80, within(0.5));
    assertThat(summary().at("/gpus/0/power_mean_watts").asDouble()).isCloseTo(300, within(5.0));
    assertThat(summary().at("/gpus/1/utilization_pct").doubleValue()).isZero();
  }

  @Test
  void passesInputArgumentsDescriptorsAndEnvironmentUntouched() {
    String probe =
        "sh -c 'cat - \"$1\"; printf %s \"$2$3$4\" | od -An -tx1; ls /proc/self/fd | wc -l; grep SigBlk /proc/self/status; env | grep -ci java' - "
            + "<(echo substituted) $'\\xff\\xfe' @job.json --help";

    assertThat(shell.bash("echo typed | \"$0\" run -- " + probe).ok())
        .startsWith("typed\nsubstituted\n")
        .isEqualTo(shell.bash("echo typed | " + probe).ok());
  }

  @ParameterizedTest
  @ValueSource(strings = {"HUP", "TERM", "USR1", "USR2"})
  void passesASignalOn(String signal) {
    Shell.Running run =
        shell.start(
            List.of(Shell.GPUACCT),
            "run",
            "--",
            "bash",
            "-c",
            "trap 'kill $!; exit 42' " + signal + "; sleep 100 & echo ready; wait");
    Shell.eventually(() -> assertThat(run.out()).contains("ready"));

    shell.bash("kill -" + signal + " " + run.process().pid()).ok();

    assertThat(run.finish().status()).isEqualTo(42);
    assertThat(run.err()).contains("Utilization");
  }

  @Test
  void ctrlCReachesTheCommandOnceAndTheChartsFitTheTerminal() {
    Needs.programs("tmux");
    Shell.write(
        folder.resolve("count"),
        "#!/bin/bash\ntrap 'echo interrupted' INT\necho ready\nwhile [ ! -e stop ]; do sleep 0.1; done\n");
    List<String> tmux = List.of("tmux", "-u", "-S", "tmux.sock", "-f", "/dev/null");
    Supplier<String> screen =
        () -> shell.start(tmux, "capture-pane", "-p", "-e", "-J", "-S", "-100").finish().ok();
    shell
        .start(
            tmux,
            "new-session",
            "-d",
            "-x",
            "60",
            "-y",
            "24",
            "bash",
            "-c",
            "trap : INT; \"$0\" run --plot -- ./count; echo status $?; read -r",
            Shell.GPUACCT)
        .finish()
        .ok();
    try {
      Shell.eventually(() -> assertThat(screen.get()).contains("ready"));
      shell.start(tmux, "send-keys", "C-c").finish().ok();
      Shell.eventually(() -> assertThat(screen.get()).contains("interrupted"));
      Shell.write(folder.resolve("stop"), "");
      Shell.eventually(() -> assertThat(screen.get()).contains("status 0"));

      assertThat(screen.get())
          .containsOnlyOnce("interrupted")
          .contains("\033[38;5;33m", "\033[38;5;208m");
      assertThat(screen.get().lines().filter(line -> line.contains("└")))
          .hasSize(2)
          .allMatch(line -> line.stripTrailing().length() - line.indexOf("└") == 54);
    } finally {
      shell.start(tmux, "kill-server").finish();
    }
  }

  @Test
  void givesTheShellsStatusForASignalAndForAMissingCommand() {
    assertThat(shell.gpuacct("run", "sh", "-c", "kill -9 $$").status()).isEqualTo(137);
    shell.gpuacct("run", "--", "no-such-program").isRefusal(127, "no-such-program was not found");
  }

  @Test
  void measuresOnlyTheVisibleGpus() {
    shell.environment.put("CUDA_VISIBLE_DEVICES", "1");

    shell.gpuacct("run", "--summary", "job.json", "--", "true").ok();

    assertThat(summary().findValuesAsString("uuid")).containsExactly(driver.uuid(1));
  }

  @Test
  void saysThatAGpuWhichIsLostAtTheStartIsLeftOut() {
    driver.quirks(0, "lost");

    assertThat(shell.gpuacct("run", "--", "true").err()).contains("left out of the report");
  }

  @Test
  void aNumberAfterACardThatGivesNoReadingsIsRefused() {
    driver.plugIn(0, 1, 2).quirks(1, "lost");

    Shell.Result refused = shell.bash("CUDA_VISIBLE_DEVICES=1  \"$0\" run -- touch ran");
    assertThat(refused.status()).isOne();
    assertThat(refused.err()).contains("name GPUs by UUID");
    assertThat(folder.resolve("ran")).doesNotExist();
    shell
        .bash("CUDA_VISIBLE_DEVICES=0," + driver.uuid(2) + " \"$0\" run --summary job.json -- true")
        .ok();
    assertThat(summary().at("/gpus").findValuesAsString("uuid"))
        .containsExactly(driver.uuid(0), driver.uuid(2));
  }

  @Test
  void twoVendorsFirstCardsAreToldApart() {
    FakeHost host =
        new FakeHost(folder.resolve("host"))
            .amdCard(0, FakeHost.MI210, 3, 40)
            .kfdNode(1, 3, 0, 128);
    shell.environment.putAll(host.environment());
    driver.plugIn(0).load(0, 10, 8, 2048);

    assertThat(shell.gpuacct("run", "--", "sleep", "2").err())
        .contains("GPU 0 (Simulated Instinct)");
    shell.gpuacct("pick", "--number").isRefusal(1, "several vendors");
  }

  @Test
  void saysForHowLongOthersWereOnItsCard() {
    driver.write("pids.0", ProcessHandle.current().pid() + "\n");
    Path own = driver.folder().resolve("pids.1");

    String report =
        shell
            .gpuacct(
                "run", "--summary", "job.json", "--", "sh", "-c", "echo $$ >" + own + "; sleep 3")
            .err();

    assertThat(report).contains("Someone else's processes", "the figures include");
    assertThat(summary().path("others_gpu_seconds").asDouble())
        .isCloseTo(summary().path("elapsed_seconds").asDouble(), within(0.1));
  }

  @Test
  void aLogOfTheSameGpuIsNoOtherNode() {
    Shell.write(
        folder.resolve("a.csv"),
        "timestamp,uuid,utilization.gpu\n1767225600,GPU-a,50\n1767225601,GPU-a,50\n");

    shell.gpuacct("report", "--join", "a.csv", "a.csv").isRefusal(1, "is in two of the logs");
  }

  @Test
  void keepsUnknownUtilizationApartFromZero() {
    driver.quirks(0, "no-utilization");
    driver.quirks(1, "no-utilization no-energy");

    assertThat(shell.gpuacct("run", "--summary", "job.json", "--", "sleep", "1").err())
        .contains("Utilization  -", "estimated from power");
    assertThat(summary().path("utilization_pct").isNull()).isTrue();
    assertThat(summary().path("measured_pct").doubleValue()).isZero();
    assertThat(summary().at("/gpus/1/power_mean_watts").asDouble()).isCloseTo(60, within(1.0));
  }

  @Test
  void startsNothingWithoutADriverOrAPlaceForTheSummary() {
    shell
        .gpuacct("run", "--summary", "absent/job.json", "--", "touch", "ran")
        .isRefusal(1, "cannot be written");
    shell.environment.remove("FAKE_NVML");
    shell.gpuacct("run", "--", "touch", "ran").isRefusal(1, "NVIDIA driver", "nvidia-smi");

    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void advisesInTheSchedulersOwnWordsAndMeasuresTheCommandsCores() {
    driver.load(0, 100, 20, 1024);
    driver.quirks(0, "hot");
    driver.load(1, 100, 0, 0);
    Shell.write(
        folder.resolve("gpuacct.toml"),
        "agent.interval = 1\n[advice]\nmin_duration = 1\nlinks.throttled = 'https://help.example.org/heat'");
    shell.environment.put("PBS_JOBID", "1.head");

    Shell.Result result =
        shell.gpuacct(
            "run",
            "--summary",
            "job.json",
            "--",
            "taskset",
            "-c",
            "0",
            "timeout",
            "4",
            "sh",
            "-c",
            "while :; do :; done");

    assertThat(result.err())
        .contains(
            "Used 1 of its 2 GPUs",
            "select=1:ngpus=1",
            "Throttled",
            "https://help.example.org/heat",
            "BUSY CORES");
    assertThat(summary().at("/hosts/0/cores").asInt()).isOne();
    assertThat(summary().at("/hosts/0/cpu_mean_cores").asDouble()).isBetween(0.1, 1.1);
  }
}
