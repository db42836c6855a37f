package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The demo as a visitor meets it. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DemoTest {
  private Path folder;
  private Shell shell;
  private Shell.Running demo;
  private Path home;
  private List<String> links;

  @BeforeAll
  void start(@TempDir Path temporary) {
    folder = temporary;
    shell = new Shell(folder);
    demo = shell.start(List.of(Shell.GPUACCT), "demo", "--stay");
    Shell.eventually(() -> assertThat(demo.out()).as(demo.err()).contains("ssh -NL"));
    home = Path.of(demo.err().replaceFirst("(?s).*GPUACCT_HOME=(\\S+).*", "$1"));
    shell.environment.put("GPUACCT_HOME", home.toString());
    links = demo.out().lines().map(String::strip).filter(line -> line.startsWith("http")).toList();
  }

  @AfterAll
  void itLeavesNothingBehind() {
    try (Shell _ = shell) {
      demo.process().destroy();
      demo.finish();
      assertThat(home).doesNotExist();
    }
  }

  @Test
  void itShowsAListAReportAndPlotsAndSaysThatItIsSimulated() {
    assertThat(demo.out())
        .contains(
            "simulated",
            "notebook",
            "nccl-hang",
            "2-minute rolling mean",
            "Memory used",
            "Three things to try")
        .doesNotContain("\033");
  }

  @Test
  void itsLinksShowThePagesAsAResearcherAManagerAndAnAdmin() {
    assertThat(links).hasSize(3);
    List<String> seen = new ArrayList<>();
    for (String user : List.of("alice", "bob")) {
      seen.add(visit(shell.gpuacct("web", "--as", user).ok().strip()));
    }
    seen.add(visit(shell.gpuacct("web").ok().strip()));

    assertThat(seen).containsExactly("alice", "alice bob", "alice bob carol dave erin frank");
  }

  /** The users whose jobs it shows. */
  private String visit(String link) {
    return shell
        .bash(
            "rm -f cookies; curl -sfL -c cookies "
                + Shell.quoted(link)
                + " | grep -q simulated; curl -sf -b cookies "
                + URI.create(link).resolve("/api/v1/waste?since_ms=0"))
        .json()
        .path("rows")
        .findValuesAsString("user")
        .stream()
        .sorted()
        .collect(Collectors.joining(" "));
  }

  @Test
  void itHasAQuarterOnThreeModelsWithWaitsAndADrainedNode() {
    JsonNode usage =
        shell.gpuacct("usage", "--since", "90d", "--by", "model", "--format", "json").json();
    assertThat(usage.path("rows")).hasSize(3);
    assertThat(usage.at("/total/installed_gpu_seconds").asDouble() / (90 * 86_400))
        .isCloseTo(60, within(0.1));
    assertThat(usage.at("/total/measured_gpu_seconds").asDouble())
        .isCloseTo(usage.at("/total/held_gpu_seconds").asDouble(), withinPercentage(0.01));
    assertThat(shell.gpuacct("waits", "--since", "90d").ok()).containsPattern("gpu +\\d+ +\\d+h");
    assertThat(shell.gpuacct("nodes").ok()).containsPattern("sim06 +drained");
  }

  @Test
  void itsClusterAnswersTheRealCommands() {
    JsonNode running =
        shell
            .gpuacct("jobs", "--state", "running", "--partition", "gpu", "--format", "json")
            .json();
    assertThat(running)
        .extracting(job -> job.path("name").asString())
        .containsExactly("slow-loader", "forgot-ddp", "nccl-hang", "train-llm", "notebook");
    assertThat(running)
        .allMatch(
            job ->
                job.path("simulated").asBoolean()
                    && job.path("end").isNull()
                    && job.path("measured_pct").asDouble() > 99.5);
    assertThat(running.at("/1/gpus"))
        .extracting(gpu -> gpu.path("utilization_pct").asDouble() > 0)
        .containsExactly(true, false, false, false);
    assertThat(
            shell
                .gpuacct(
                    "jobs",
                    "--since",
                    "167h",
                    "--until",
                    "6d",
                    "--partition",
                    "gpu",
                    "--format",
                    "json")
                .json())
        .hasSize(3);
    assertThat(
            shell
                .gpuacct("jobs", "--since", "1h", "--partition", "gpu", "--format", "csv")
                .ok()
                .lines())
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
  }

  @Test
  void itsMailGoesToAFileWhateverItsConfigurationSays() {
    Path sendmail =
        Shell.write(folder.resolve("sendmail"), "#!/bin/sh\ntouch " + folder + "/sent\n");
    Shell.write(
        home.resolve("gpuacct.toml"),
        "[mail]\nsendmail = '" + sendmail + "'\n",
        StandardOpenOption.APPEND);
    Shell.eventually(
        () -> assertThat(demo.err()).contains("the changed configuration is in force"));

    shell
        .bash(
            "curl -sf --unix-socket $GPUACCT_HOME/server.sock -d x http://localhost/api/v1/no-gpu")
        .ok();

    Shell.eventually(
        () ->
            assertThat(home.resolve("mail"))
                .content()
                .contains("got no GPU", "job 1019 will be held"));
    assertThat(folder.resolve("sent")).doesNotExist();
  }

  @Test
  void itsPolicyHoldsAJob() {
    Shell.eventually(
        () ->
            assertThat(home.resolve("mail"))
                .content()
                .containsPattern("\\(wrong-cuda\\)[\\w\\s]+sat\\s+idle"));
    Shell.eventually(
        () ->
            assertThat(
                    shell
                        .gpuacct("jobs", "--name", "wrong-cuda", "--format", "json")
                        .json()
                        .findValuesAsString("state"))
                .containsExactly("held"));
  }

  @Test
  void eachQueryOfTheDashboardGivesItsFiguresInPrometheus() throws IOException {

    String token = shell.gpuacct("token", "create", "prometheus", "--personal").ok().strip();
    PrometheusServer prometheus =
        PrometheusServer.scraping(
            shell, folder, URI.create(links.getFirst()).getAuthority(), token);
    Map<String, String> queries = new HashMap<>();
    for (JsonNode panel :
        JsonMapper.shared()
            .readTree(Needs.CHECKOUT.resolve("monitoring/grafana.json"))
            .path("panels")) {
      panel
          .findValuesAsString("expr")
          .forEach(
              query ->
                  queries.put(
                      panel.path("title").asString(), query.replace("$cluster", "simulated")));
    }

    Shell.eventually(
        () -> {
          JsonNode gpus = shell.gpuacct("top", "--nodes", "--format", "json").json();
          List<String> states = gpus.findValuesAsString("state");
          Map<String, List<Double>> shown = new TreeMap<>();
          queries.forEach(
              (title, query) ->
                  shown.put(
                      title,
                      prometheus
                          .ask(query)
                          .valueStream()
                          .map(series -> Double.valueOf(series.at("/value/1").asString()))
                          .toList()));

          Function<String, List<Double>> count =
              state -> List.of((double) Collections.frequency(states, state));

          assertThat(shown.remove("Busy GPUs")).isEqualTo(count.apply("busy"));
          assertThat(shown.remove("Held but idle")).isEqualTo(count.apply("idle"));
          assertThat(shown.remove("Free")).isEqualTo(count.apply("free"));
          assertThat(shown.remove("Sick")).containsExactly(0.0);
          assertThat(shown.remove("Silent agents")).containsExactly(0.0);
          assertThat(shown.remove("Running jobs"))
              .containsExactly((double) shell.gpuacct("top", "--format", "json").json().size());
          assertThat(sum(shown.remove("GPUs by state"))).isEqualTo(60);
          assertThat(shown.remove("Mean utilization by node"))
              .hasSize(9)
              .allMatch(ratio -> ratio >= 0 && ratio <= 1);
          assertThat(List.of(sum(shown.remove("Idle GPUs by user (needs a token)"))))
              .isEqualTo(count.apply("idle"));
          assertThat(sum(shown.remove("Power")))
              .isCloseTo(
                  gpus.findValues("power_watts").stream()
                      .mapToDouble(watts -> watts.asDouble(0))
                      .sum(),
                  withinPercentage(10));
          assertThat(shown.remove("Fullest spools")).hasSize(5).allMatch(ratio -> ratio < 0.01);
          assertThat(shown).isEmpty();
        });
  }

  private static double sum(List<Double> values) {
    return values.stream().mapToDouble(Double::doubleValue).sum();
  }
}
