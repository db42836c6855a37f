package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.gpuacct.server.store.MessageTable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class CommandLineTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  @BeforeEach
  void prepare() {
    shell = new Shell(folder);
  }

  @Test
  void aMistypedKeyNamesTheNearest() {
    Shell.write(folder.resolve("gpuacct.toml"), "[agent]\nintervall = \"5s\"\n");

    shell.gpuacct("up").isRefusal(1, "unknown key agent.intervall", "agent.interval");
  }

  @Test
  void helpGoesToStandardOutput() {
    assertThat(shell.gpuacct("token", "create", "--help").ok())
        .contains("Usage: gpuacct token create", "Example");
  }

  @Test
  void theDemoShowsAListAReportAndPlotsAndSaysThatItIsSimulated() {
    Shell.Result demo = shell.gpuacct("demo");

    assertThat(demo.ok())
        .contains(
            "simulated", "notebook", "nccl-hang", "2-minute rolling mean", "Memory used", "Next:")
        .doesNotContain("\033");
    assertThat(demo.err().lines()).hasSize(1);
  }

  @Test
  void theDemosClusterAnswersTheRealCommands() {
    Shell.Running demo = shell.start(List.of(Shell.GPUACCT), "demo", "--stay");
    Shell.eventually(() -> assertThat(demo.err()).contains("until Ctrl-C"));
    String home = demo.err().replaceFirst("(?s).*GPUACCT_HOME=(\\S+).*", "$1");
    shell.environment.put("GPUACCT_HOME", home);

    JsonNode running = shell.gpuacct("jobs", "--state", "running", "--format", "json").json();
    assertThat(running)
        .extracting(job -> job.path("name").asString())
        .containsExactly("slow-loader", "forgot-ddp", "nccl-hang", "train-llm", "notebook");
    assertThat(running)
        .allMatch(
            job ->
                job.path("simulated").asBoolean()
                    && job.path("end").isNull()
                    && job.path("measured_pct").asDouble() > 99.9);
    assertThat(running.at("/1/gpus"))
        .extracting(gpu -> gpu.path("utilization_pct").asDouble() > 0)
        .containsExactly(true, false, false, false);
    assertThat(shell.gpuacct("jobs", "--until", "6d", "--format", "json").json()).hasSize(3);
    assertThat(shell.gpuacct("jobs", "--since", "1h", "--format", "csv").ok().lines())
        .hasSize(6)
        .first()
        .asString()
        .startsWith("job,attempt,name,user,");
    assertThat(
            shell
                .gpuacct("jobs", "--user", "bob", "--format", "json")
                .json()
                .findValuesAsString("user"))
        .containsOnly("bob");

    Shell.eventually(
        () ->
            assertThat(shell.gpuacct("policy").ok())
                .as("no gap where the live agent took over")
                .contains("notebook"));
    Shell.eventually(() -> assertThat(demo.out()).contains("The demo's pages: "));
    String link = demo.out().lines().toList().getLast().replaceFirst(".*: ", "");
    assertThat(shell.start(List.of("curl", "-sfL", "-c", "cookies", link)).finish().ok())
        .contains("slow-loader", "simulated");

    JsonNode job = shell.gpuacct("job", "1001", "--save", "--format", "json").json();
    JsonNode saved = shell.bash("gzip <1001_gpu_usage.csv | \"$0\" report - --format json").json();
    for (String field :
        List.of(
            "job",
            "user",
            "start",
            "gpu_seconds",
            "busy_gpu_seconds",
            "measured_pct",
            "memory_peak_bytes",
            "energy_joules",
            "simulated")) {
      assertThat(saved.required(field)).as(field).isEqualTo(job.path(field));
    }

    String dropIn = Needs.CHECKOUT.resolve("bin/get_gpu_util").toString();
    assertThat(shell.start(List.of(dropIn), "--job_id", "1002", "-p", "-s").finish().ok())
        .contains("notebook", "Memory used");
    assertThat(folder.resolve("1002_gpu_usage.csv")).isNotEmptyFile();
    assertThat(shell.gpuacct("job", "1001", "--watch", "--format", "json").json())
        .as("a watch ends with its job")
        .isEqualTo(job);

    Path sendmail =
        Shell.write(folder.resolve("sendmail"), "#!/bin/sh\necho no way out >&2; exit 1\n");
    sendmail.toFile().setExecutable(true);
    Shell.write(Path.of(home, "gpuacct.toml"), "mail.sendmail = '" + sendmail + "'");
    Shell.eventually(
        () ->
            assertThat(shell.gpuacct("policy", "--format", "json").json().path("rules")).isEmpty());
    shell
        .bash(
            "curl -sf --unix-socket $GPUACCT_HOME/server.sock -d x http://localhost/api/v1/no-gpu")
        .ok();
    try (Database database = Database.open(Engine.of(Path.of(home, "server"), null))) {
      Shell.eventually(
          () ->
              assertThat(
                      database.<Boolean>read(
                          tables ->
                              tables
                                  .messages()
                                  .due(MessageTable.Channel.MAIL, Long.MAX_VALUE)
                                  .isEmpty()))
                  .as("its mail is dropped")
                  .isTrue());
    }

    demo.process().destroy();
    demo.finish();
    assertThat(Path.of(home)).doesNotExist();
  }
}
