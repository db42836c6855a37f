package org.gpuacct.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.NetworkSettings;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mailreports.MailReportSettings;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.query.CentreSettings;
import org.gpuacct.server.store.MessageTable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class ServerTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private static final SiteRules RULES =
      new SiteRules(
          new Roles(List.of(), List.of(), List.of(), false),
          EnergyRates.NONE,
          AdviceSettings.DEFAULT,
          new PolicySettings(List.of(), List.of(), 1, 0, 30, MessageTable.Channel.MAIL, "", ""),
          new MailSettings(
              false, ANY_PORT, MailSettings.Encryption.NONE, null, null, "", "", "", null),
          new MailReportSettings(MailReportSettings.JobEnd.NEVER, "", null, "", false),
          new WebSettings(null, List.of(), "Remote-User", null, false),
          CentreSettings.NONE);

  @TempDir Path folder;
  private Server server;

  @BeforeEach
  void start() {
    server =
        Server.start(
            new ServerSettings(
                folder.resolve("server"),
                folder.resolve("socket"),
                new NetworkSettings(ANY_PORT, null, null, null),
                null,
                () -> ChunkStore.NONE,
                null,
                Bench.MINUTE,
                List.of(),
                () -> RULES),
            Clocks.SYSTEM);
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private String ask(String method, String path) throws IOException {
    try (SocketChannel channel =
        SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("socket")))) {
      Channels.newOutputStream(channel)
          .write(
              (method + " " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
                  .getBytes(UTF_8));
      return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
    }
  }

  @Test
  void headHasTheStatusOfGetAndNoBody() throws IOException {
    for (Map.Entry<String, Integer> page :
        Map.of(
                "/", 303,
                "/jobs", 200,
                "/job?id=7", 404,
                "/metrics", 200,
                "/assets/page.css", 200,
                "/nothing", 404,
                "/api/v1/health", 200,
                "/api/v1/job", 400,
                "/api/v1/policy/pause", 404)
            .entrySet()) {
      String status = "HTTP/1.1 " + page.getValue();
      assertThat(ask("GET", page.getKey())).as(page.getKey()).startsWith(status);
      assertThat(ask("HEAD", page.getKey()))
          .as(page.getKey())
          .startsWith(status)
          .endsWith("\r\n\r\n");
    }
  }

  @Test
  void headDoesNotUseUpALink() throws IOException {
    String answer = ask("POST", Route.post("sign-in-link").path());
    String url =
        JsonMapper.shared().readTree(answer.substring(answer.indexOf('{'))).get("url").asString();
    String path = url.substring(url.indexOf("/sign-in"));

    assertThat(ask("HEAD", path)).startsWith("HTTP/1.1 200").doesNotContain("Set-Cookie");
    assertThat(ask("GET", path)).contains("Set-Cookie");
  }
}
