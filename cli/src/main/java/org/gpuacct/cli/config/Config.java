package org.gpuacct.cli.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.cassandra.Cassandra;
import org.gpuacct.cassandra.Keyspace;
import org.gpuacct.core.Failure;
import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.client.Endpoint;
import org.gpuacct.core.client.LocalEndpoint;
import org.gpuacct.core.client.RemoteEndpoint;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.format.ChunkStore;
import org.gpuacct.core.host.Log;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.ServerSettings;
import org.gpuacct.server.SiteRules;
import org.gpuacct.server.api.Network;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.store.Postgres;
import org.jspecify.annotations.Nullable;

/**
 * The settings: those of gpuacct.toml, and the defaults for the rest.
 *
 * @param pin the hash of the server's key, for commands that go by MUNGE
 */
public record Config(
    Home home,
    ConfigFile file,
    long intervalMs,
    @Nullable String node,
    long spoolLimitBytes,
    @Nullable Path token,
    @Nullable String exporter,
    Network network,
    @Nullable String pin,
    Path socket,
    long finalAfterMs,
    Site site) {

  public static Config load() {
    return load(Home.find());
  }

  public static Config load(Home home) {
    ConfigFile file = ConfigFile.read(home.configFile(), Keys.SCHEMA);
    return new Config(
        home,
        file,
        file.spanMs("agent.interval", 1, 60).orElse(10_000L),
        file.text("agent.node").orElse(null),
        file.number("agent.spool_limit_mb", 1, 1_000_000).orElse(AgentSettings.USUAL_SPOOL_LIMIT_MB)
            << 20,
        file.file("agent.token_file")
            .or(() -> Optional.of(home.configFile().resolveSibling("token")).filter(Files::exists))
            .orElse(null),
        file.parsed(
                "agent.dcgm_exporter",
                "a URL such as \"http://localhost:9400/metrics\"",
                text ->
                    Optional.of(text.contains("://") ? text : "http://" + text)
                        .filter(url -> url.matches("https?://[\\w.:\\[\\]-]+(/\\S*)?"))
                        .map(
                            url ->
                                url.matches("\\w+://[^/]+/?")
                                    ? url.replaceFirst("/?$", "/metrics")
                                    : url))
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
            home.agentFolder(),
            file.flag("write_back.enabled").orElse(true),
            file.text("write_back.field").orElse(null)));
  }

  /** The server goes on by its old rules while the file is wrong, so it must stay within reach. */
  public static Endpoint findServer() {
    try {
      return load().endpoint();
    } catch (Failure e) {
      LocalEndpoint usual = new LocalEndpoint(Home.find().socket());
      if (!usual.answers()) {
        throw e;
      }
      Log.say("warning: " + e.getMessage());
      return usual;
    }
  }

  /** Read only when asked for, so that a wrong rule stops no agent, and no owner from snoozing. */
  public SiteRules rules() {
    AdviceSettings advice = advice();
    MailSettings mail = SiteConfig.mail(file);
    return new SiteRules(
        SiteConfig.roles(file),
        SiteConfig.rates(file),
        advice,
        PolicyConfig.read(file, intervalMs, advice, mail),
        mail,
        SiteConfig.bulletins(file),
        SiteConfig.web(file));
  }

  /** Whether anything is set that counts on mail. */
  public boolean wantsMail() {
    return file.values().keySet().stream()
        .anyMatch(key -> key.matches("(mail|notify)\\..*|policy"));
  }

  /** The files that the server must be able to read, and no user. */
  public List<Path> serversSecrets() {
    return Stream.concat(
            Stream.of(
                    "mail.password_file", "webhook.url_file", "web.proxy_secret_file", "server.key")
                .flatMap(key -> file.file(key).stream()),
            Stream.of(cassandraFile()).filter(Files::exists))
        .toList();
  }

  private Path cassandraFile() {
    return home.configFile().resolveSibling("cassandra.conf");
  }

  public AdviceSettings advice() {
    return SiteConfig.advice(file);
  }

  /** An agent with no token uses the server's socket. */
  public AgentSettings agent(boolean steward, boolean withToken) {
    return new AgentSettings(
        site,
        socket,
        withToken ? token : null,
        intervalMs,
        spoolLimitBytes,
        node,
        exporter,
        steward);
  }

  public ServerSettings server() {
    return new ServerSettings(
        home.serverFolder(),
        socket,
        network,
        database(),
        chunks(),
        file.spanMs("server.keep_samples", 86_400, 36_500 * 86_400L).orElse(null),
        finalAfterMs,
        () -> load(home).rules());
  }

  private Supplier<ChunkStore> chunks() {
    return file.parsed(
            "server.cassandra",
            "hosts and a keyspace, such as \"cassandra://c1,c2,c3/gpuacct\"",
            text -> Keyspace.parse(text))
        .<Supplier<ChunkStore>>map(keyspace -> () -> new Cassandra(keyspace, cassandraFile()))
        .orElse(() -> ChunkStore.NONE);
  }

  /** The message does not repeat a URL that may have a password. */
  private @Nullable String database() {
    String url = file.text("server.database").orElse(null);
    if (url != null && !Postgres.isUrl(url)) {
      throw file.fault(
          "server.database",
          "must set server.database to a URL such as \"postgresql://gpuacct@db/gpuacct\"; every user reads this file, so a password goes into ~/.pgpass");
    }
    return url;
  }

  /** Where commands ask: at the socket if a server or an agent answers there, and else by MUNGE. */
  private Endpoint endpoint() {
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
                "a host and a port, such as \"https://head:9480\", or several with commas between them",
                text ->
                    Optional.of(
                            Stream.of(text.split("\\s*,\\s*", -1))
                                .map(
                                    one ->
                                        (one.contains("://") ? one : "https://" + one)
                                            .replaceFirst("/$", ""))
                                .collect(Collectors.joining(",")))
                        .filter(
                            urls -> Stream.of(urls.split(",", -1)).allMatch(ServerAddress::isUrl)))
            .orElse(null),
        file.file("server.certificate").orElse(null),
        file.file("server.key").orElse(null));
  }
}
