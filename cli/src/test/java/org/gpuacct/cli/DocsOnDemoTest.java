package org.gpuacct.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpuacct.app.demo.DemoCluster;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.server.query.Rollups;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the manual against the demo, on a clock that stands still. */
@Tag("slow")
class DocsOnDemoTest {
  private static final Path DOCS = Path.of(System.getProperty("checkout"), "docs");
  private static final boolean REWRITES = "rewrite".equals(System.getProperty("golden"));

  /** A command, and what it prints. A last line of three dots stands for the rest. */
  private static final Pattern SHOWN =
      Pattern.compile("(?s)```console\n\\$ gpuacct ([^\n]*)\n(.*?)(\\.\\.\\.\n)?```");

  @AutoClose private static DemoCluster demo;

  @BeforeAll
  static void start() throws IOException {
    demo = new DemoCluster(new ManualClocks(Instant.parse("2026-10-01T12:00:00Z").toEpochMilli()));
    demo.playThePast();
    try (Database database = Database.open(Engine.of(demo.folder().resolve("server"), null))) {
      // Estimates differ a little once jobs have been summed by the hour.
      Rollups rollups =
          new Rollups(
              database, new ManualClocks(Instant.parse("2026-10-01T12:00:00Z").toEpochMilli()));
      await().atMost(Duration.ofMinutes(2)).until(() -> rollups.turn() > 0);
    }
  }

  static List<Path> pages() throws IOException {
    return DocsTest.pages();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void whatAPageShowsIsWhatTheDemoPrints(Path page) throws IOException {
    compare(
        page,
        SHOWN
            .matcher(Files.readString(page))
            .replaceAll(
                shown -> {
                  String output = InProcess.run(demo.folder(), shown.group(1)).ok();
                  if (shown.group(3) != null) {
                    output =
                        output
                            .lines()
                            .limit(shown.group(2).lines().count())
                            .collect(Collectors.joining("\n", "", "\n...\n"));
                  }
                  return Matcher.quoteReplacement(
                      "```console\n$ gpuacct " + shown.group(1) + "\n" + output + "```");
                }));
  }

  @Test
  void theReferenceFollowsTheDeclarations() throws IOException {
    compare(DOCS.resolve("reference/commands.md"), ReferencePages.commands());
    compare(DOCS.resolve("reference/routes.md"), ReferencePages.routes(api()));
    compare(DOCS.resolve("reference/metrics.md"), ReferencePages.metrics(get("/metrics")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "JobReport",
        "GpuReport",
        "Live",
        "HostReport",
        "PhaseReport",
        "Finding",
        "FaultReport",
        "NodeStatus"
      })
  void everyFieldIsExplained(String schema) throws IOException {
    assertThat(Files.readString(DOCS.resolve("reference/fields.md")))
        .contains(
            api()
                .requiredAt("/components/schemas/" + schema + "/properties")
                .propertyNames()
                .stream()
                .map(name -> "`" + name + "`")
                .toList());
  }

  private static void compare(Path page, String text) throws IOException {
    if (REWRITES) {
      Files.writeString(page, text);
    }
    assertThat(page)
        .as("after a change that is meant, run ./check --golden")
        .content(UTF_8)
        .isEqualTo(text);
  }

  private static JsonNode api() {
    return JsonMapper.shared().readTree(get("/api/v1/openapi.json"));
  }

  private static String get(String address) {
    return new String(
        new ServerClient(new LocalEndpoint(demo.socket()))
            .call(new Route("GET", address), QueryString.NONE),
        UTF_8);
  }
}
