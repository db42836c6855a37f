package org.gpuacct.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.core.Failure;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.mail.MailSettings;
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
    assertThat(Config.load(Home.in(folder)))
        .isEqualTo(
            new Config(
                Home.in(folder),
                10_000,
                null,
                256L << 20,
                InetSocketAddress.createUnresolved("127.0.0.1", 9480),
                folder.resolve("server.sock"),
                60_000,
                new Site(folder.resolve("agent"), true, null),
                new MailSettings(
                    InetSocketAddress.createUnresolved("localhost", 25),
                    "gpuacct@localhost",
                    "root@localhost")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[agent]\ninterval = \"5s\"",
        "\uFEFF[agent]\r\ninterval='5 Seconds' # ours\r\n[server]\r\n",
        "agent.interval = 5",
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
      """)
  void namesWhatIsWrong(String text, String words) {
    assertThatThrownBy(() -> load(text))
        .isInstanceOf(Failure.class)
        .hasMessageContaining("gpuacct.toml")
        .hasMessageContaining(words);
  }
}
