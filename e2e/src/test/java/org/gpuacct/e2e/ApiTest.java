package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.server.store.Listing;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** What programs get over the network: the API, and the metrics. */
@Tag("slow")
class ApiTest {
  @TempDir static Path folder;
  @AutoClose private static SampleSite site;

  @AutoClose
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private static URI root;
  private static String admin;
  private static String owner;

  @BeforeAll
  static void start() throws IOException {
    site = new SampleSite(folder);
    root = URI.create(site.link("root")).resolve("/api/v1/");
    admin = token("root", "prometheus");
    owner = token(SampleSite.OWNER, "notebook");
  }

  private static String token(String user, String name) {
    return site.as(user, "token", "create", name, "--personal").ok().strip();
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  private static HttpRequest.Builder to(String target, String token) {
    HttpRequest.Builder request = HttpRequest.newBuilder(root.resolve(target));
    return token == null ? request : request.header("Authorization", "Bearer " + token);
  }

  private static HttpResponse<String> get(String target, String token) {
    return send(to(target, token));
  }

  private static JsonNode json(HttpResponse<String> answer) {
    assertThat(answer.statusCode()).as("%s: %s", answer.uri(), answer.body()).isEqualTo(200);
    return JsonMapper.shared().readTree(answer.body());
  }

  private static String viaSocket(String target, String... options) {
    return site.shell
        .start(
            List.of(
                "curl",
                "-s",
                "-w",
                "%{http_code}",
                "--unix-socket",
                folder + "/server.sock",
                "http://localhost"
                    + root.resolve(target).getRawPath()
                    + target.replaceFirst("[^?]*", "")),
            options)
        .finish()
        .ok();
  }

  @Test
  void theDescriptionFitsEveryRouteItsParametersAndItsAnswers() throws IOException {
    Path batch =
        Files.write(folder.resolve("parcel"), ImportBatch.ofJobs(true, List.of()).encode());
    JsonNode api = json(get("openapi.json", null));
    assertThat(api.path("paths").propertyNames())
        .containsExactlyElementsOf(Stream.of(ApiRoute.values()).map(ApiRoute::path).toList());
    JsonNode job = json(get("job?id=7", admin)).get(0);
    Map<String, String> examples =
        Map.of(
            "id",
            "7",
            "record_id",
            job.path("record_id").toString(),
            "uuid",
            job.at("/gpus/0/uuid").asString(),
            "name",
            "physics",
            "cluster",
            "test",
            "span_ms",
            "60000",
            "reason",
            "x",
            "node",
            "n");
    for (ApiRoute route : ApiRoute.values()) {
      JsonNode operation =
          api.path("paths").path(route.path()).path(route.method().toLowerCase(Locale.ROOT));
      List<JsonNode> parameters = operation.path("parameters").valueStream().toList();
      Map<String, String> needed = new TreeMap<>();
      parameters.stream()
          .filter(one -> one.path("required").asBoolean())
          .forEach(
              one ->
                  needed.put(
                      one.path("name").asString(), examples.get(one.path("name").asString())));
      if (route == ApiRoute.SWEEP || route == ApiRoute.FIT) {
        needed.put("name", "*");
      } else if (route == ApiRoute.JOB) {
        needed.put("id", "7");
      }
      assertRefused(route, needed, "mistyped", "1");
      for (JsonNode parameter : parameters) {
        String name = parameter.path("name").asString();
        if (parameter.path("required").asBoolean()) {
          assertRefused(route, needed, name, null);
        }
        JsonNode value =
            parameter.at(parameter.path("schema").has("items") ? "/schema/items" : "/schema");
        if (!value.path("type").asString().equals("string") || value.has("enum")) {
          assertRefused(
              route,
              route == ApiRoute.SIMULATE ? Map.of("window_ms", "60000") : needed,
              name,
              "wrong");
        }
      }
      if (operation.at("/responses/200/content/application~1json/schema")
          instanceof ObjectNode schema) {
        String answer =
            route == ApiRoute.IMPORT
                ? viaSocket(target(route, needed), "--data-binary", "@" + batch)
                : viaSocket(target(route, needed), "-X", route.method());
        assertThat(answer).as(route.path()).endsWith("200");
        assertThat(
                SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                    .getSchema(schema.set("components", closed(api.path("components").deepCopy())))
                    .validate(
                        JsonMapper.shared().readTree(answer.substring(0, answer.length() - 3))))
            .as(route.path())
            .isEmpty();
      }
    }
  }

  @Test
  void anAccountsReportTakesNoSecondAccount() {
    assertRefused(ApiRoute.ACCOUNT, Map.of("name", "physics"), "account", "physics");
    assertRefused(ApiRoute.ACCOUNTS, Map.of(), "account", "physics");
  }

  /** So that a field which the description lacks is an error too. */
  private static JsonNode closed(JsonNode components) {
    components
        .path("schemas")
        .forEach(schema -> ((ObjectNode) schema).put("additionalProperties", false));
    return components;
  }

  private static void assertRefused(
      ApiRoute route, Map<String, String> others, String name, String value) {
    Map<String, String> parameters = new TreeMap<>(others);
    parameters.put(name, value);
    assertThat(viaSocket(target(route, parameters), "-X", route.method()))
        .as("%s %s", route, parameters)
        .startsWith("the parameter " + name + " ")
        .endsWith("400");
  }

  private static String target(ApiRoute route, Map<String, String> parameters) {
    QueryString query = QueryString.NONE;
    for (Map.Entry<String, String> parameter : parameters.entrySet()) {
      query = query.with(parameter.getKey(), parameter.getValue());
    }
    return route.path() + query.text();
  }

  @Test
  void pagesLeadThroughEveryJobOnceInEachOrder() {
    for (Listing.Sort sort : Listing.Sort.values()) {
      String list = "jobs?state=completed&state=held,requeued&order=asc&sort=" + sort.word();
      List<String> paged = new ArrayList<>();
      for (Optional<String> next = Optional.of(list + "&limit=7"); next.isPresent(); ) {
        HttpResponse<String> page = get(next.get(), owner);
        paged.addAll(json(page).findValuesAsString("record_id"));
        next =
            page.headers()
                .firstValue("Link")
                .map(link -> link.replaceFirst("<(.*)>; rel=\"next\"", "jobs$1"));
      }
      assertThat(paged)
          .hasSize(32)
          .doesNotHaveDuplicates()
          .isEqualTo(json(get(list, owner)).findValuesAsString("record_id"));
    }
    assertThat(
            json(get("jobs?sort=utilization&order=asc", admin))
                .valueStream()
                .map(job -> job.path("utilization_pct").asDouble())
                .toList())
        .isSorted();
    assertThat(json(get("jobs?search=%25", admin))).isEmpty();
  }

  @Test
  void aPersonalTokenReadsWhatItsOwnerMayUntilItIsRevoked() {
    String token = token(SampleSite.STRANGER, "script");
    assertThat(json(get("jobs", token)).findValuesAsString("job")).containsExactly("8");
    assertThat(get("nodes", token).statusCode()).isEqualTo(403);
    assertThat(get("jobs", null).statusCode()).isEqualTo(401);
    for (ApiRoute route : ApiRoute.values()) {
      if (route.method().equals("POST")) {
        assertThat(send(to(route.path(), admin).POST(HttpRequest.BodyPublishers.noBody())).body())
            .as(route.path())
            .contains("only reads");
      }
    }
    assertThat(site.as(SampleSite.STRANGER, "token", "list", "--personal").ok())
        .contains("script")
        .doesNotContain("notebook", token);
    site.as(SampleSite.STRANGER, "token", "revoke", "notebook", "--user", SampleSite.OWNER)
        .isRefusal(1, "only an admin");
    site.as("root", "token", "revoke", "script", "--user", SampleSite.STRANGER).ok();
    assertThat(get("jobs", token).body()).contains("has ended");
  }

  @Test
  void aPersonalTokenLapsesWhenItsOwnerSays() {
    String token = site.as("root", "token", "create", "brief", "--personal", "--until", "5s").ok();
    Shell.eventually(() -> assertThat(get("jobs", token.strip()).body()).contains("has ended"));
  }

  @Test
  void thePolicysLogIsWholeInCsvAndSaysWhereItIsCut() {
    for (int i = 0; i < 25; i++) {
      assertThat(viaSocket("policy/exempt?user=nobody&reason=number" + i, "-X", "POST"))
          .endsWith("200");
    }

    assertThat(site.shell.gpuacct("policy", "--format", "csv").ok())
        .contains("number0", "number24");
    assertThat(site.shell.gpuacct("policy").err())
        .containsPattern("these are 20 of 2\\d lines of the log, the newest; --limit");
  }

  @Test
  void tooMuchAndOtherSitesAreRefused() {
    String big = "@" + Shell.write(folder.resolve("big"), "x".repeat(17 << 20));
    assertThat(viaSocket("no-gpu", "--data-binary", big)).contains("16384 bytes").endsWith("413");
    assertThat(viaSocket("ingest/batches", "--data-binary", big)).endsWith("413");
    assertThat(get("trend?since_ms=0", admin).body()).contains("731 days", "since_ms");
    assertThat(get("series?record_id=1&steps=2001", admin).body()).contains("parameter steps");
    assertThat(get("jobs?user=a&user=b", admin).body()).contains("user is given twice");
    assertThat(get("jobs?since_ms=2&until_ms=1", admin).body())
        .contains("since_ms must lie before");
    assertThat(
            viaSocket(
                "policy/exempt",
                "-X",
                "POST",
                "--request-target",
                "/api/v1/policy/exempt?user=bob&partition=gpu%&reason=x"))
        .contains("parameter partition")
        .endsWith("400");
    for (String header :
        List.of("Sec-Fetch-Site: same-site", "Origin: https://elsewhere.example")) {
      assertThat(viaSocket("policy/pause", "-X", "POST", "-H", header)).endsWith("403");
      assertThat(viaSocket("/sign-out", "-X", "POST", "-H", header)).endsWith("403");
    }
  }

  @Test
  void aProxyMustKnowItsSecretAndMetricsCanBeClosed() {
    Shell.write(folder.resolve("secret"), "\uFEFF0123456789abcdef\r\n");
    site.configure(
        "web = {proxies = '127.0.0.1', user_header = 'Remote-User', proxy_secret_file = 'secret', open_metrics = false}");
    try {
      Shell.eventually(() -> assertThat(get("/metrics", null).statusCode()).isEqualTo(401));
      assertThat(get("/metrics", owner).body())
          .contains("gpuacct_job_gpus")
          .doesNotContain("gpuacct_gpu_");
      HttpRequest.Builder request = to("jobs", null).header("Remote-User", SampleSite.STRANGER);
      assertThat(send(request).statusCode()).isEqualTo(403);
      assertThat(
              json(send(request.header("Gpuacct-Proxy-Secret", "0123456789abcdef")))
                  .findValuesAsString("job"))
          .containsExactly("8");
      assertThat(send(request.header("Remote-User", "root")).statusCode()).isEqualTo(400);
    } finally {
      site.configure("");
      Shell.eventually(() -> assertThat(get("/metrics", null).statusCode()).isEqualTo(200));
    }
  }

  @Test
  void theMetricsNameNobodyToStrangersAndPassPromtool() {
    Needs.programs("promtool");
    String open = get("/metrics", null).body();
    assertThat(get("/metrics", admin).body())
        .containsPattern("gpuacct_gpu_utilization_ratio\\{[^}]*live-0\"} 0.88\n")
        .doesNotContainPattern("utilization_ratio\\{[^}]*live-3");
    assertThat(open.lines())
        .filteredOn(line -> line.startsWith("gpuacct_gpu_"))
        .singleElement()
        .asString()
        .contains("live-3", "sick");
    assertThat(open)
        .contains(
            "gpuacct_jobs_running{cluster=\"test\"} 2.0",
            "gpuacct_gpus{cluster=\"test\",state=\"sick\"} 1.0")
        .doesNotContain(SampleSite.OWNER, "physics", "job_id");
    assertThat(get("/metrics", token(SampleSite.STRANGER, "metrics")).body())
        .doesNotContain(SampleSite.OWNER, "live-0");
    assertThat(get("/metrics", "gpuacctpt_0").statusCode()).isEqualTo(401);
    Shell.write(folder.resolve("metrics"), get("/metrics", admin).body());
    assertThat(site.shell.bash("promtool check metrics <metrics 2>&1").ok()).isEmpty();
    site.shell
        .start(
            List.of(
                "promtool",
                "test",
                "rules",
                Needs.CHECKOUT + "/e2e/src/test/resources/alerts-test.yml"))
        .finish()
        .ok();
  }

  @Test
  void prometheusScrapesAJobsFigureAndRaisesTheAlerts() throws IOException {
    try (Shell shell = new Shell(folder)) {
      PrometheusServer prometheus =
          PrometheusServer.scraping(shell, folder, root.getAuthority(), admin);

      Shell.eventually(
          () ->
              assertThat(
                      prometheus
                          .ask("gpuacct_job_utilization_ratio{job_id='20',user='daemon'}")
                          .at("/0/value/1")
                          .asString())
                  .isEqualTo("0.88"));
      Shell.eventually(
          () ->
              assertThat(prometheus.ask("ALERTS").findValuesAsString("alertname"))
                  .contains("GpuacctGpuSick", "GpuacctAgentSilent"));
    }
  }
}
