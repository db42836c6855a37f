package org.gpuacct.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.core.Failure;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.Network;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
  @TempDir Path folder;

  private Config load(String text) throws IOException {
    Files.writeString(folder.resolve("gpuacct.toml"), text);
    return Config.load(Home.in(folder));
  }

  @Test
  void needsNoFile() {
    Config config = Config.load(Home.in(folder));

    assertThat(config.agent(false, true))
        .isEqualTo(
            new AgentSettings(
                new Site(folder.resolve("agent"), true, null),
                folder.resolve("server.sock"),
                null,
                10_000,
                256L << 20,
                null,
                false));
    assertThat(config.network())
        .isEqualTo(
            new Network(InetSocketAddress.createUnresolved("127.0.0.1", 9480), null, null, null));
    assertThat(config.finalAfterMs()).isEqualTo(60_000);
    assertThat(config.mail().smtp()).isEqualTo(InetSocketAddress.createUnresolved("localhost", 25));
    assertThat(config.rules().roles()).isEqualTo(new Roles(List.of(), List.of(), List.of(), true));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[[manager]]\nwho = ['carol', '@leads']\naccounts = ['physics']",
        "\uFEFF[manager]\r\nwho = 'carol, @leads'\r\naccounts = 'physics'\r\n",
        "manager = [{who = [' carol', '@leads'], accounts = ['physics']}]"
      })
  void readsAManagerHoweverItIsWritten(String text) throws IOException {
    assertThat(load(text).rules().roles().managers())
        .containsExactly(new Roles.Manager(List.of("carol", "@leads"), List.of("physics"), null));
  }

  @Test
  void namesTheLineOfATablesFault() {
    String first = "[[manager]]\nwho = 'a'\naccounts = 'b'\n\n[[manager]]\nwho = 'c'\n";

    assertThatThrownBy(() -> load(first + "acounts = 'd'"))
        .hasMessageContainingAll("line 7", "manager.accounts");
    assertThatThrownBy(() -> load(first))
        .hasMessageContainingAll("line 5", "lacks manager.accounts");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[agent]\ninterval = \"5s\"",
        "\uFEFF[agent]\r\ninterval='5 Seconds' # ours\r\n[server]\r\n",
        "agent.interval = 5",
        "agent.interval = '00:00:05'",
        "agent = {interval = \"5000ms\"}"
      })
  void readsAValueHoweverItIsWritten(String text) throws IOException {
    assertThat(load(text).intervalMs()).isEqualTo(5_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      interval = 5                 | the nearest known one is agent.interval
      server.lisen = "x"           | the nearest known one is server.listen
      [agnet]                      | unknown key agnet
      agent.interval = "0s"        | a time from "1s" to "60s"
      agent.interval = 5s          | not valid TOML at line 1
      agent.interval = [1]         | give it one value
      agent.spool_limit_mb = "big" | a whole number
      server.listen = 9480         | an address and a port
      server.url = "http://h:1"    | such as "https://head:9480"
      server.pin = "abc"           | gpuacct token pin
      server.key = "key.pem"       | lacks server.certificate
      energy.price_per_kwh = "0,3" | a point for decimals
      """)
  void namesWhatIsWrong(String text, String words) {
    assertThatThrownBy(() -> load(text))
        .isInstanceOf(Failure.class)
        .hasMessageContaining("gpuacct.toml")
        .hasMessageContaining(words);
  }
}
