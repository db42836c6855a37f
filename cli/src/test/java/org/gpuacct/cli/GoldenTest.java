package org.gpuacct.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.gpuacct.app.config.Home;
import org.gpuacct.app.demo.FrozenDemo;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.json.JsonMapper;

/** Holds every report against a file. {@code ./check --golden} writes the files instead. */
class GoldenTest {
  private static final Path FILES = Path.of(System.getProperty("checkout"), "cli/src/test/golden");
  private static final String WEEK = "--since 2026-03-04T12:00 --until 2026-03-11T12:00";

  private static FrozenDemo demo;

  private static Path home;

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    Assumptions.assumeTrue(
        System.getProperty("user.name").equals("root"), "it needs root, whom the files name");
    demo = new FrozenDemo(folder);
    home = folder;
    run("token create nodes --cluster simulated");
    run("token create notebook --personal");
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> assertThat(run("policy")).contains("Log"));
    Files.writeString(
        folder.resolve("900.csv"), get("/api/v1/samples.csv?record_id=" + recordId("900")));
  }

  @AfterAll
  static void stop() {
    if (demo != null) {
      demo.close();
    }
  }

  static Stream<Arguments> reports() {
    return """
        jobs        jobs
        job-ended   job 1003
        job-running job 1023
        job-stalled job 1021
        job-shared  job 900
        job-steps   job 1020
        job-chatty  job 2013
        job-array   job 2001
        sweep       sweep 2001
        sweep-name  sweep --name TRAIN-* --user bob
        compare     compare 2013 2001_2
        fit         fit 2001
        fit-full    fit 2001_3
        jobs-sorted jobs --name lr-* --node sim01 --sort memory --limit 3
        top         top --once
        top-nodes   top --once --nodes
        accounts    account
        account     account physics
        records     account chem --records
        waste       waste
        waste-jobs  waste --by job --limit 5
        waste-split waste --by account,model --since 2026-03-08
        waste-days  waste --by day,account --period 2026-03
        waste-kinds waste --by finding
        usage       usage
        usage-days  usage --by day,partition --period 2026-W11
        usage-memory usage --by memory
        waits       waits
        waits-size  waits --by size
        bill        bill --by account,user
        effect      policy report --period 2026-03
        policy      policy
        simulate    policy simulate --window 30m
        nodes       nodes
        faults      faults --since 2026-03-01
        unassigned  unassigned --since 2026-03-01
        tokens      token list
        personal    token list --personal
        report      report 900.csv
        """
        .lines()
        .map(line -> line.split(" +", 2))
        .flatMap(
            parts ->
                Stream.of("table", "json", "csv")
                    .map(
                        format ->
                            Arguments.of(
                                parts[0] + "." + format.replace("table", "txt"),
                                parts[1] + " --format " + format)));
  }

  @ParameterizedTest
  @MethodSource("reports")
  @CsvSource({
    "job-plot.txt, job 1023 --plot",
    "sweep-plot.txt, sweep 2001 --plot",
    "export-job.csv, export samples --job 2001_3",
    "export-jobs.csv, export jobs " + WEEK,
    "export-jobs.jsonl, export jobs --format jsonl --user carol " + WEEK,
    "export-samples.csv, export samples --user dave --since 2026-03-01",
    "export-samples.json, export samples --format json --user dave --since 2026-03-01"
  })
  void aCommandPrintsWhatItsFileHolds(String file, String command) throws IOException {
    String output = run(command);
    compare(
        file,
        file.equals("nodes.txt")
            ? output.replaceAll("\\w+ ago", "ago").replaceAll(" +", " ")
            : output);
  }

  @ParameterizedTest
  @CsvSource({
    "openapi.json, /api/v1/openapi.json",
    "series.json, /api/v1/series?steps=12&record_id=JOB",
    "trend.json, /api/v1/trend?since_ms=1773100800000",
    "agents.json, /api/v1/agents",
    "metrics.txt, /metrics",
    "job.html, /job?record_id=JOB",
    "account.html, /account?name=chem",
    "cluster.html, /cluster",
    "report.html, /report?period=2026-W11"
  })
  void anAddressAnswersWhatItsFileHolds(String file, String address) throws IOException {
    String answer = get(address.replace("JOB", recordId("1023")));
    compare(
        "http/" + file,
        file.endsWith(".json")
            ? JsonMapper.shared().readTree(answer).toPrettyString() + "\n"
            : answer
                .replaceAll("(?m)^(gpuacct_database_bytes) .*", "$1 SIZE")
                .replaceAll("assets/\\w+/", "assets/"));
  }

  private static void compare(String name, String output) throws IOException {
    Path file = FILES.resolve(name);
    if ("rewrite".equals(System.getProperty("golden"))) {
      Files.createDirectories(file.getParent());
      Files.writeString(file, output);
    }
    assertThat(file).content(UTF_8).isEqualTo(output);
  }

  private static String recordId(String job) {
    return JsonMapper.shared().readTree(get("/api/v1/job?id=" + job)).at("/0/record_id").asString();
  }

  private static String get(String address) {
    Route route = new Route("GET", address);
    return new String(
        new ServerClient(new LocalEndpoint(Home.in(home).socket())).call(route, QueryString.NONE),
        UTF_8);
  }

  private static String run(String command) {
    return InProcess.run(home, command.replace("900.csv", home + "/900.csv"))
        .ok()
        .replace(home + "/", "");
  }
}
