package org.gpuacct.e2e;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** History through the commands, into a real server, and out again. */
@Tag("slow")
class ImportTest {
  private static final long HOUR_S = 3_600;

  @TempDir static Path folder;
  @AutoClose private static Shell shell;

  /** Three days ago. */
  private static long startS;

  @BeforeAll
  static void start() throws IOException {
    Disk.setRights(folder, "rwxr-xr-x");
    shell = new Shell(folder);
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    startS = (Clocks.SYSTEM.wallMs() / 1000 / HOUR_S - 72) * HOUR_S;
  }

  private static Shell.Result run(String arguments) {
    return shell.bash("\"$0\" " + arguments);
  }

  private static JsonNode json(String arguments) {
    return run(arguments + " --format json").json();
  }

  private static String page(String path) {
    String link = run("web").ok().strip();
    return shell
        .bash(
            "curl -so /dev/null -c cookies '%s'; curl -sf -b cookies '%s'"
                .formatted(link, URI.create(link).resolve("/" + path)))
        .ok();
  }

  /** Job 1 has all of g1 for six hours, and job 2 then half of it. */
  private static String sacct(String cluster) {
    return "JobID|Cluster|User|Account|State|Start|End|NodeList|AllocTRES|JobName\n"
        + "1|%s|daemon|physics|COMPLETED|%d|%d|g1|gres/gpu=2|=cmd<b>\n"
            .formatted(cluster, startS, startS + 6 * HOUR_S)
        + "2|%s|bin|physics|FAILED|%d|%d|g1|gres/gpu=1|half\n"
            .formatted(cluster, startS + 6 * HOUR_S, startS + 7 * HOUR_S);
  }

  /** GPU 0 works in the first hour, and GPU 1 never. */
  private static int pct(int gpu, long seconds) {
    return gpu == 0 && seconds <= HOUR_S ? 60 : 0;
  }

  @Test
  void historyShowsEverywhereAsImportedAndComesOutAgain() {
    Needs.root();
    Shell.write(folder.resolve("sacct.txt"), sacct("logs"));
    Shell.write(
        folder.resolve("g1-2026-03.csv"),
        "timestamp, index, utilization.gpu [%]\n"
            + LongStream.rangeClosed(0, 7 * HOUR_S)
                .mapToObj(
                    s ->
                        "%d, 0, %d %%\n%1$d, 1, %d %%\n"
                            .formatted(startS + s, pct(0, s), pct(1, s)))
                .collect(Collectors.joining()));
    String nobody = "setpriv --reuid nobody --regid 65534 --clear-groups \"$0\" ";

    shell.bash(nobody + "import slurm sacct.txt").isRefusal(1, "only an admin");
    assertThat(run("import slurm sacct.txt --dry-run").ok()).contains("2 new", "dry run");
    Shell.Result jobs = run("import slurm missing.txt sacct.txt");
    assertThat(jobs.out()).contains("2 new", "1 file");
    assertThat(jobs.status()).isOne();
    assertThat(run("import nvidia-smi g1-2026-03.csv --cluster logs").ok())
        .contains("14.00 GPU-hours new", "2, on g1", "1 job got samples; 1 did not");
    assertThat(run("import slurm - <sacct.txt").ok()).contains("0 new, 2 imported before");
    assertThat(
            json("import nvidia-smi - --node G1.example.org --cluster logs <g1-2026-03.csv")
                .path("new_gpu_seconds")
                .asDouble())
        .isZero();

    assertThat(run("jobs --cluster logs").ok())
        .containsPattern("1 \\* +=cmd<b> .* 5.0% ")
        .contains("* Imported from history");
    assertThat(run("job 1 --cluster logs --plot").ok())
        .contains("imported from history", "Used 1 of its 2 GPUs");
    assertThat(run("job 2 --cluster logs").ok())
        .contains("unmeasured, not idle")
        .doesNotContain("Findings");
    assertThat(run("waste --cluster logs").ok())
        .containsPattern("daemon \\* +1 +12.0 +5.0% +11.4")
        .contains("100.0% of the time held");
    assertThat(run("account physics --cluster logs --records").ok()).contains("bin *", "1 *");
    assertThat(run("policy simulate --window 4h --cluster logs").ok())
        .contains("hit 1 of 2 jobs", "1 *", "cannot judge 1 job without samples");
    for (String page :
        List.of(
            "jobs?cluster=logs",
            "job?id=2&cluster=logs",
            "account?name=physics&cluster=logs",
            "cluster?cluster=logs")) {
      assertThat(page(page)).as(page).contains(">imported</span>").doesNotContain("=cmd<b>");
    }

    assertThat(run("export jobs --cluster logs").ok().lines())
        .hasSize(3)
        .element(1)
        .asString()
        .startsWith("1,1,'=cmd<b>,daemon,");
    assertThat(shell.bash(nobody + "export samples").ok().lines()).as("only the header").hasSize(1);
    assertThat(
            run("export samples --cluster logs --format jsonl --since "
                    + (startS + 60)
                    + " --until "
                    + (startS + 85))
                .ok()
                .lines()
                .map(JsonMapper.shared()::readTree))
        .extracting(row -> row.path("measured_seconds").asDouble())
        .containsExactly(3.0, 9.0, 9.0, 4.0, 3.0, 9.0, 9.0, 4.0);
    assertThat(
            json("export samples --cluster logs | \"$0\" report -")
                .valueStream()
                .map(job -> job.path("gpu_seconds") + " " + job.path("utilization_pct")))
        .containsExactly("43200.0 5.0", "3600.0 null");

    run("import forget --cluster logs").ok();
    assertThat(json("jobs").findValuesAsString("cluster")).doesNotContain("logs");
  }

  @Test
  void aRetiredClusterNeedsNoStewardAndItsReusedIdsStayApartInAnExport() {
    Shell.write(
        folder.resolve("reused.txt"),
        """
        JobID|User|State|Start|End|AllocTRES
        5|al|COMPLETED|1767225600|1767225660|gres/gpu=1
        5|al|COMPLETED|1769225600|1769225700|gres/gpu=1
        """);
    run("import slurm reused.txt --cluster retired").ok();
    Shell.write(
        folder.resolve("east.txt"),
        "JobID|User|Start|End|AllocTRES\n6|al|%d|%d|gres/gpu=1\n"
            .formatted(startS, startS + 80 * HOUR_S));
    assertThat(run("import slurm east.txt --cluster retired --dry-run").err())
        .contains("future", "--zone");
    String export = "export samples --cluster retired --since 2025-12-01";

    assertThat(
            json(export + " | \"$0\" report -")
                .valueStream()
                .map(job -> job.path("gpu_seconds").asInt()))
        .containsExactlyInAnyOrder(60, 100);
    Shell.write(folder.resolve("samples.jsonl"), run(export + " --format jsonl").ok());
    run("report samples.jsonl").isRefusal(1, "--format csv");
    assertThat(shell.bash("curl -sf --unix-socket server.sock http://localhost/api/v1/agents").ok())
        .contains("stewards")
        .doesNotContain("retired");
  }

  @Test
  void aJobWithOnlyTheSchedulersTotalsSaysWhyItHasNoChart() {
    Shell.write(
        folder.resolve("totals.txt"),
        """
        12/31/2025 23:00:00;E;9.head;user=al ctime=1767225000 start=1767225600 end=1767229200 Exit_status=0 \
        exec_host=g1/0 Resource_List.ngpus=1 resources_used.gpu_pct=40 \
        resources_used.gpu_busy_seconds=1440 resources_used.gpu_measured_seconds=3600
        """);
    assertThat(run("import pbs totals.txt --cluster totals").ok()).contains("1 new");

    Shell.Result plot = run("job 9 --cluster totals --plot");

    assertThat(plot.ok()).contains("40.0%");
    assertThat(plot.err()).contains("only the totals");
  }

  @Test
  void theCountsAddUpAndAShareThatIsUnknownCanBeGivenLater() {
    Shell.write(
        folder.resolve("shards.txt"),
        "JobID|User|Start|End|AllocTRES\n"
            + Stream.of(
                    "1|al|%d|%d|gres/shard=2",
                    "1.batch||%d|%d|gres/shard=2",
                    "2|al|%d|%d|cpu=1",
                    "3|al|%d|%d|",
                    "4|al|%d|x%d|cpu=1")
                .map(row -> row.formatted(startS, startS + 2 * HOUR_S) + "\n")
                .collect(Collectors.joining()));
    Shell.Result first = run("import slurm shards.txt --cluster shards");

    assertThat(first.ok())
        .contains(
            "5 read",
            "1 new",
            "1 without GPUs, 1 whose GPUs are unknown, 1 that is part of another",
            "1 line");
    assertThat(first.err()).contains("--shares-per-gpu shard=");
    assertThat(run("job 1 --cluster shards").ok()).contains("unknown GPU-hours");
    assertThat(run("waste --cluster shards").ok()).contains("lack 1 imported job");
    assertThat(page("cluster?cluster=shards")).contains("lack 1 imported job");
    assertThat(page("job?id=1&cluster=shards")).contains("how large a part is unknown");
    assertThat(run("import slurm shards.txt --cluster shards --shares-per-gpu shard=8").ok())
        .contains("1 completed");
    assertThat(
            json("export samples --cluster shards | \"$0\" report -")
                .path("gpu_seconds")
                .asDouble())
        .isEqualTo(1_800);
    assertThat(run("waste --by model --cluster shards").ok())
        .containsOnlyOnce("Total")
        .containsPattern("Total +1 +0.5");
    run("import slurm - --cluster shards </dev/null").isRefusal(1, "is empty");
  }

  @Test
  void theClusterPageSwitchesBetweenClusters() {
    Shell.write(folder.resolve("two.txt"), sacct("north") + sacct("south").split("\n", 2)[1]);
    run("import slurm two.txt").ok();

    assertThat(page("cluster?cluster=south"))
        .containsPattern("cluster=south\" aria-current=\"true\">south<")
        .containsPattern("cluster=north\">north<");
  }

  @Test
  void anExportHasMoreJobsThanAPageAndAnImportThatIsKilledDoublesNone() {
    Shell.write(
        folder.resolve("many.txt"),
        "JobID|User|Start|End|AllocTRES\n"
            + IntStream.range(0, 5_000)
                .mapToObj(i -> i + "|al|" + startS + "|" + (startS + 60) + "|gres/gpu=1\n")
                .collect(Collectors.joining()));
    Shell.Running first =
        shell.start(List.of(Shell.GPUACCT), "import", "slurm", "many.txt", "--cluster", "many");
    Shell.eventually(
        () ->
            assertThat(
                    shell
                        .bash("curl -s --unix-socket server.sock http://localhost/api/v1/clusters")
                        .ok())
                .contains("many"));
    first.process().destroyForcibly();

    JsonNode again = json("import slurm many.txt --cluster many");
    assertThat(again.path("known_jobs").asInt())
        .isPositive()
        .isEqualTo(5_000 - again.path("new_jobs").asInt());
    assertThat(json("export jobs --cluster many").findValuesAsString("job"))
        .hasSize(5_000)
        .doesNotHaveDuplicates();
  }

  @Test
  void aRealPrometheusIsReadInPagesThatItsLimitAllows() throws IOException {
    Needs.programs("prometheus", "promtool");
    StringBuilder series = new StringBuilder();
    for (String metric : List.of("GPU_UTIL", "FB_USED", "FB_FREE", "FB_RESERVED", "POWER_USAGE")) {
      for (String labels :
          List.of(
              "gpu=\"0\",UUID=\"GPU-a\",hpc_job=\"8\"",
              "gpu=\"0\",UUID=\"GPU-a\",hpc_job=\"9\"",
              "gpu=\"1\",UUID=\"GPU-b\"")) {
        for (long s = 0; s <= 7 * HOUR_S; s += s == 2 * HOUR_S ? 240 : 30) {
          String value =
              metric.equals("GPU_UTIL")
                  ? s == 3 * HOUR_S
                      ? "9223372036854775794"
                      : "" + pct(labels.contains("GPU-a") ? 0 : 1, s)
                  : metric.equals("FB_FREE") ? "800" : "100";
          boolean hasOnlyEngine = metric.equals("GPU_UTIL") && labels.contains("GPU-b");
          series.append(
              "DCGM_FI_%s{Hostname=\"g1.example.org\",modelName=\"T4\",%s} %s %d\n"
                  .formatted(
                      hasOnlyEngine ? "PROF_GR_ENGINE_ACTIVE" : "DEV_" + metric,
                      labels,
                      value,
                      startS + s));
        }
      }
    }
    Shell.write(folder.resolve("dcgm.txt"), series + "# EOF\n");
    Shell.write(folder.resolve("prometheus.yml"), "");
    shell.bash("promtool tsdb create-blocks-from openmetrics dcgm.txt tsdb").ok();
    String address = "127.0.0.1:" + Shell.freePort();
    String command = "import prometheus http://" + address + " --since 4d --cluster dcgm";
    run(command).isRefusal(1, "cannot be reached");
    Shell.Running prometheus =
        shell.start(
            List.of(
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=tsdb",
                "--query.max-samples=3000",
                "--web.listen-address=" + address));
    Shell.eventually(() -> assertThat(prometheus.err()).contains("ready to receive"));
    Shell.write(folder.resolve("dcgm-jobs.txt"), sacct("dcgm"));

    run(command + " --select 'site=\"none\"'").isRefusal(1, "no series of dcgm-exporter");
    assertThat(run(command).ok()).contains("2, on g1", "may be imported later");
    assertThat(run("import slurm dcgm-jobs.txt").ok()).contains("1 job got samples");
    assertThat(json(command).path("new_gpu_seconds").asDouble()).isZero();

    JsonNode job = json("job 1 --cluster dcgm");
    assertThat(job.path("busy_gpu_seconds").asDouble()).isEqualTo(0.6 * HOUR_S);
    assertThat(job.path("measured_pct").asDouble())
        .as("all but a gap of 210 s and a blank")
        .isCloseTo(100 - 100.0 * 240 / (6 * HOUR_S), within(0.001));
    assertThat(
            Stream.of("uuid", "model", "memory_total_bytes", "power_mean_watts")
                .map(field -> job.at("/gpus/1/" + field).asString()))
        .containsExactly("GPU-b", "T4", "1048576000", "100.0");
    prometheus.process().destroy();
  }

  /** The counts are of the records that have ended with GPUs, and of all the others. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      slurm      | slurm/sacct-2*.json                  | 2 | 2 |
      slurm      | slurm/sacct-all-fields-multiline.txt | 2 | 0 |
      slurm      | slurm/sacct-parsable-typed-gpus.txt  | 47 | 75 | --columns JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,AveVMSize,ElapsedRaw,ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,Suspended,SystemCPU,TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName
      pbs        | pbs/accounting-casper.log            | 0 | 5 |
      gridengine | gridengine/accounting.txt            | 0 | 6 |
      htcondor   | htcondor/userlog-*.log               | 1 | 3 | --user al --year 2020
      """)
  void readsOtherSitesFiles(String kind, String files, int jobs, int others, String flags) {
    JsonNode summary =
        json(
            "import "
                + kind
                + " "
                + Needs.recordings().resolve(files)
                + " --cluster others "
                + requireNonNullElse(flags, ""));

    assertThat(summary.path("new_jobs").asInt()).isEqualTo(jobs);
    assertThat(
            Stream.of("jobs_without_gpus", "jobs_not_started", "jobs_not_ended")
                .mapToInt(field -> summary.path(field).asInt())
                .sum())
        .isEqualTo(others);
    assertThat(summary.path("skipped_lines").asInt()).isZero();
  }
}
