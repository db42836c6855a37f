package org.gpuacct.cli.config;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.ServerSettings;
import org.gpuacct.server.mail.MailSettings;
import org.jspecify.annotations.Nullable;

/** The settings: those of gpuacct.toml, and the defaults for the rest. */
public record Config(
    Home home,
    long intervalMs,
    @Nullable String node,
    long spoolLimitBytes,
    InetSocketAddress listen,
    Path socket,
    long finalAfterMs,
    Site site,
    MailSettings mail) {
  private static final List<String> KEYS =
      List.of(
          "agent.interval",
          "agent.node",
          "agent.spool_limit_mb",
          "server.listen",
          "server.socket",
          "server.final_after",
          "write_back.enabled",
          "write_back.field",
          "mail.smtp",
          "mail.from",
          "mail.admin");

  public static Config load() {
    return load(Home.find());
  }

  public static Config load(Home home) {
    ConfigFile file = ConfigFile.read(home.configFile(), KEYS);
    return new Config(
        home,
        file.spanMs("agent.interval", 1, 60).orElse(10_000L),
        file.text("agent.node").orElse(null),
        file.number("agent.spool_limit_mb", 1, 1_000_000).orElse(256L) << 20,
        file.address("server.listen", "127.0.0.1:9480"),
        file.text("server.socket").map(home.configFile()::resolveSibling).orElse(home.socket()),
        file.spanMs("server.final_after", 1, 86_400).orElse(60_000L),
        new Site(
            home.data().resolve("agent"),
            file.flag("write_back.enabled").orElse(true),
            file.text("write_back.field").orElse(null)),
        new MailSettings(
            file.address("mail.smtp", "localhost:25"),
            file.text("mail.from").orElse("gpuacct@localhost"),
            file.text("mail.admin").orElse("root@localhost")));
  }

  public AgentSettings agent(boolean steward) {
    return new AgentSettings(site, socket, intervalMs, spoolLimitBytes, node, steward);
  }

  public ServerSettings server() {
    return new ServerSettings(home.data().resolve("server"), socket, listen, finalAfterMs, mail);
  }
}
