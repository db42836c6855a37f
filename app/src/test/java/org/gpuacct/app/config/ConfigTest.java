package org.gpuacct.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.model.Action;
import org.gpuacct.model.Failure;
import org.gpuacct.reports.Exemption;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.NetworkSettings;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.policy.Rule;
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
                null,
                false));
    assertThat(config.network())
        .isEqualTo(
            new NetworkSettings(
                InetSocketAddress.createUnresolved("127.0.0.1", 9480), null, null, null));
    assertThat(config.finalAfterMs()).isEqualTo(60_000);
    assertThat(config.rules().mail().smtp())
        .isEqualTo(InetSocketAddress.createUnresolved("localhost", 25));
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
    assertThatThrownBy(() -> load(first).rules())
        .hasMessageContainingAll("line 5", "lacks manager.accounts");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[agent]\ninterval = \"5s\"",
        "\uFEFF[agent]\r\ninterval='5 Seconds' # ours\r\n[server]\r\n",
        "agent.interval = 5",
        "'agent.interval' = 5",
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
      [[access]]                   | write [access]
      mail = true                  | line 1, has mail in a wrong form
      policy = "idle"              | write [[policy]]
      [[policies]]                 | the nearest known one is policy
      advice.links = "https://x"   | write [advice.links]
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
    assertThatThrownBy(() -> load(text).rules())
        .isInstanceOf(Failure.class)
        .hasMessageContaining("gpuacct.toml")
        .hasMessageContaining(words);
  }

  @ParameterizedTest
  @ValueSource(strings = {"[[policy]]", "[[manager]]", "[mail]"})
  void aLineThatFellIntoTheLastTableIsNamed(String header) {
    assertThatThrownBy(() -> load(header + "\nserver.listen = '0.0.0.0:1'"))
        .hasMessageContainingAll("has server.listen below", "move it above");
    assertThatThrownBy(() -> load(header + "\nno.such = 1")).hasMessageContaining("unknown key");
  }

  private static final String RULE = "[agent]\ninterval = '10s'\n[[policy]]\nname = 'idle'\n";

  @ParameterizedTest
  @ValueSource(strings = {"'4h'", "14400", "'4 hours'", "'04:00:00'", "04:00:00"})
  void aRuleOfFiveLinesOnlyRecordsAndHasNoGraceOrWarning(String window) throws IOException {
    PolicySettings policy =
        load(RULE + "window = " + window + "\nbelow_pct = 1\naction = 'Hold'").rules().policy();

    assertThat(policy.rules())
        .containsExactly(
            new Rule(
                "idle",
                14_400_000,
                false,
                1,
                Rule.Quorum.ALL,
                0,
                Rule.Reach.ALL,
                List.of(),
                Action.HOLD,
                false,
                false,
                false,
                false,
                false,
                ""));
    assertThat(policy.maxActionsPerHour()).isEqualTo(10);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      window = 5; action = "hold"                                 | 5 | at least agent.interval
      window = "4h"; action = "kill"                              | 6 | one of notify, hold, requeue, cancel
      window = "4h"; action = "hold"; warn = ["1h", "4h"]         | 7 | less than the window
      window = "4h"; action = "hold"; warn = "-1h"                | 7 | how long before
      window = "4h"; action = "notify"; warn = "1h"               | 7 | mere notice
      window = "4h"; action = "hold"; below_pct = 100             | 7 | below 100
      window = "4h"; action = "hold"; idle_gpus = 0.5             | 7 | a share such as
      window = "4h"; action = "hold"; partition = []              | 7 | left out for all
      window = "4h"; action = "hold"; min_gpus = 4; max_gpus = 2  | 8 | from 4
      window = "4h"; action = "hold"; enforced = true             | 7 | policy.enforce
      window = "4h"                                               | 3 | lacks policy.action
      window = 60; action = "hold"; [[policy]]; name = "Idle"; window = 60; action = "hold" | 8 | no other rule
      window = 60; action = "hold"; [[exempt]]; reason = "x"      | 7 | exempts nobody
      window = 60; action = "hold"; [[exempt]]; user = "a"        | 7 | lacks exempt.reason
      """)
  void refusesARuleThatCannotBeRightWithItsLine(String lines, int line, String words) {
    assertThatThrownBy(() -> load(RULE + lines.replace("; ", "\n")).rules())
        .isInstanceOf(Failure.class)
        .hasMessageContainingAll("line " + line + ",", words);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2030-03-01T12:00:00Z", "'2030-03-01 13:00+01:00'"})
  void readsAnExemptionsEnd(String until) throws IOException {
    assertThat(
            load("[[exempt]]\nuser = 'a'\nreason = 'b'\nuntil = " + until)
                .rules()
                .policy()
                .exemptions())
        .extracting(Exemption::until)
        .containsExactly(Instant.parse("2030-03-01T12:00:00Z"));
  }
}
