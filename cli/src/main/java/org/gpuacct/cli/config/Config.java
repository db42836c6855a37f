package org.gpuacct.cli.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.core.client.Endpoint;
import org.gpuacct.core.client.LocalEndpoint;
import org.gpuacct.core.client.RemoteEndpoint;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.report.Rates;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.ServerSettings;
import org.gpuacct.server.SiteRules;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.api.Network;
import org.gpuacct.server.mail.MailSettings;
import org.jspecify.annotations.Nullable;

/**
 * The settings: those of gpuacct.toml, and the defaults for the rest.
 *
 * @param pin the hash of the server's key, for commands that go by MUNGE
 */
public record Config(
    Home home,
    long intervalMs,
    @Nullable String node,
    long spoolLimitBytes,
    @Nullable Path token,
    Network network,
    @Nullable String pin,
    Path socket,
    long finalAfterMs,
    Site site,
    MailSettings mail,
    SiteRules rules) {
  private static final ConfigFile.Schema SCHEMA =
      new ConfigFile.Schema(
          List.of(
              "agent.interval",
              "agent.node",
              "agent.spool_limit_mb",
              "agent.token_file",
              "server.listen",
              "server.socket",
              "server.final_after",
              "server.url",
              "server.pin",
              "server.certificate",
              "server.key",
              "write_back.enabled",
              "write_back.field",
              "mail.smtp",
              "mail.from",
              "mail.admin",
              "access.admins",
              "access.support",
              "access.munge",
              "manager.who",
              "manager.accounts",
              "manager.cluster",
              "energy.price_per_kwh",
              "energy.currency",
              "energy.co2_grams_per_kwh"),
          Set.of("manager"));

  public static Config load() {
    return load(Home.find());
  }

  public static Config load(Home home) {
    ConfigFile file = ConfigFile.read(home.configFile(), SCHEMA);
    return new Config(
        home,
        file.spanMs("agent.interval", 1, 60).orElse(10_000L),
        file.text("agent.node").orElse(null),
        file.number("agent.spool_limit_mb", 1, 1_000_000).orElse(256L) << 20,
        file.file("agent.token_file")
            .or(() -> Optional.of(home.configFile().resolveSibling("token")).filter(Files::exists))
            .orElse(null),
        network(file),
        file.parsed(
                "server.pin",
                "what `gpuacct token pin` prints",
                text -> Optional.of(text).filter(pin -> pin.matches("sha256:[0-9a-f]{64}")))
            .orElse(null),
        file.file("server.socket").orElse(home.socket()),
        file.spanMs("server.final_after", 1, 86_400).orElse(60_000L),
        new Site(
            home.data().resolve("agent"),
            file.flag("write_back.enabled").orElse(true),
            file.text("write_back.field").orElse(null)),
        new MailSettings(
            file.address("mail.smtp", "localhost:25"),
            file.text("mail.from").orElse("gpuacct@localhost"),
            file.text("mail.admin").orElse("root@localhost")),
        new SiteRules(roles(file), rates(file)));
  }

  /** An agent with no token uses the server's socket. */
  public AgentSettings agent(boolean steward, boolean withToken) {
    return new AgentSettings(
        site, socket, withToken ? token : null, intervalMs, spoolLimitBytes, node, steward);
  }

  public ServerSettings server() {
    return new ServerSettings(
        home.data().resolve("server"),
        socket,
        network,
        finalAfterMs,
        mail,
        () -> load(home).rules());
  }

  /** Where commands ask: at the socket if a server or an agent answers there, and else by MUNGE. */
  public Endpoint endpoint() {
    LocalEndpoint local = new LocalEndpoint(socket);
    return network.url() == null || local.answers()
        ? local
        : RemoteEndpoint.withMunge(new ServerAddress(network.url(), pin));
  }

  private static Network network(ConfigFile file) {
    if (file.text("server.key").isPresent() && file.text("server.certificate").isEmpty()) {
      throw file.wrong("server.certificate", "the certificate that goes with server.key");
    }
    return new Network(
        file.address("server.listen", "127.0.0.1:9480"),
        file.parsed(
                "server.url",
                "a host and a port, such as \"https://head:9480\"",
                text ->
                    Optional.of(
                            (text.contains("://") ? text : "https://" + text)
                                .replaceFirst("/$", ""))
                        .filter(ServerAddress::isUrl))
            .orElse(null),
        file.file("server.certificate").orElse(null),
        file.file("server.key").orElse(null));
  }

  private static Roles roles(ConfigFile file) {
    return new Roles(
        file.list("access.admins"),
        file.list("access.support"),
        file.tables("manager").stream().map(Config::manager).toList(),
        file.flag("access.munge").orElse(true));
  }

  private static Roles.Manager manager(ConfigFile table) {
    if (table.list("manager.who").isEmpty()) {
      throw table.wrong(
          "manager.who", "a list of users and groups, such as [\"carol\", \"@leads\"]");
    }
    if (table.list("manager.accounts").isEmpty()) {
      throw table.wrong("manager.accounts", "a list such as [\"physics\"]");
    }
    return new Roles.Manager(
        table.list("manager.who"),
        table.list("manager.accounts"),
        table.text("manager.cluster").orElse(null));
  }

  private static Rates rates(ConfigFile file) {
    return new Rates(
        file.decimal("energy.price_per_kwh", 1_000_000).orElse(null),
        file.text("energy.currency").orElse(null),
        file.decimal("energy.co2_grams_per_kwh", 10_000).orElse(null));
  }
}
