package org.gpuacct.app.config;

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
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.RemoteEndpoint;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.registry.Schedulers;
import org.gpuacct.server.ServerSettings;
import org.gpuacct.server.SiteRules;
import org.gpuacct.server.api.NetworkSettings;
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
    Sections file,
    List<Setting> given,
    long intervalMs,
    @Nullable String node,
    long spoolLimitBytes,
    @Nullable Path token,
    @Nullable String exporter,
    NetworkSettings network,
    @Nullable String pin,
    Path socket,
    long finalAfterMs,
    Site site) {

  public static Config load(Home home) {
    ConfigFile read = new ConfigFile(home.configFile());
    Sections file = read.sections();
    return new Config(
        home,
        file,
        read.given(),
        file.agent().interval().spanMs(1, 60).orElse(10_000L),
        file.agent().node().text().orElse(null),
        file.agent().spoolLimitMb().number(1, 1_000_000).orElse(AgentSettings.USUAL_SPOOL_LIMIT_MB)
            << 20,
        file.agent()
            .tokenFile()
            .file()
            .or(() -> Optional.of(home.configFile().resolveSibling("token")).filter(Files::exists))
            .orElse(null),
        file.agent()
            .dcgmExporter()
            .parsed(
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
        file.server()
            .pin()
            .parsed(
                "what `gpuacct token pin` prints",
                text -> Optional.of(text).filter(pin -> pin.matches("sha256:[0-9a-f]{64}")))
            .orElse(null),
        file.server().socket().file().orElse(home.socket()),
        file.server().finalAfter().spanMs(1, 86_400).orElse(60_000L),
        new Site(
            home.agentFolder(),
            file.writeBack().enabled().flag().orElse(true),
            file.writeBack().field().text().orElse(null)));
  }

  /** The server goes on by its old rules while the file is wrong, so it must stay within reach. */
  public static Endpoint findServer(Home home) {
    if (Schedulers.isPlatformChosen()) {
      return Schedulers.platform().server();
    }
    LocalEndpoint usual = new LocalEndpoint(home.socket());
    try {
      return !ConfigFile.mayNameSocket(home.configFile()) && usual.answers()
          ? usual
          : load(home).endpoint();
    } catch (Failure e) {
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
        SiteConfig.mailReports(file),
        SiteConfig.web(file),
        CentreConfig.read(file));
  }

  /** Whether anything is set that counts on mail. */
  public boolean wantsMail() {
    return given.stream().anyMatch(setting -> setting.key().matches("(mail|notify|policy)\\..*"));
  }

  /** Throws a {@link Failure} if a rule is wrong. */
  public void checkRules() {
    SiteRules _ = rules();
  }

  /** The files that the server must be able to read, and no user. */
  public List<Path> serversSecrets() {
    return Stream.concat(
            Stream.of(
                    file.mail().passwordFile(),
                    file.webhook().urlFile(),
                    file.web().proxySecretFile(),
                    file.server().key())
                .flatMap(setting -> setting.file().stream()),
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
        file.server().keepSamples().spanMs(86_400, 36_500 * 86_400L).orElse(null),
        finalAfterMs,
        Schedulers.platform()
            .providers(
                file.access().kubeconfigs().list().stream()
                    .map(home.configFile()::resolveSibling)
                    .toList()),
        () -> load(home).rules());
  }

  private Supplier<ChunkStore> chunks() {
    return file.server()
        .cassandra()
        .parsed(
            "hosts and a keyspace, such as \"cassandra://c1,c2,c3/gpuacct\"",
            text -> Keyspace.parse(text))
        .<Supplier<ChunkStore>>map(keyspace -> () -> new Cassandra(keyspace, cassandraFile()))
        .orElse(() -> ChunkStore.NONE);
  }

  /** The message does not repeat a URL that may have a password. */
  private @Nullable String database() {
    String url = file.server().database().text().orElse(null);
    if (url != null && !Postgres.isUrl(url)) {
      throw file.server()
          .database()
          .fault(
              "must set server.database to a URL such as \"postgresql://gpuacct@db/gpuacct\"; every user reads this file, so a password goes into ~/.pgpass");
    }
    return url;
  }

  /**
   * Where commands ask: at the socket if a server or an agent answers there, and else by MUNGE. A
   * laptop has only its kubeconfig.
   */
  private Endpoint endpoint() {
    LocalEndpoint local = new LocalEndpoint(socket);
    if (network.url() == null
        && token == null
        && Schedulers.isPlatformAllThereIs()
        && !Files.exists(socket)) {
      return Schedulers.platform().server();
    }
    return network.url() == null || local.answers()
        ? local
        : RemoteEndpoint.withMunge(new ServerAddress(network.url(), pin));
  }

  private static NetworkSettings network(Sections file) {
    if (file.server().key().text().isPresent() && file.server().certificate().text().isEmpty()) {
      throw file.server().certificate().wrong("the certificate that goes with server.key");
    }
    return new NetworkSettings(
        file.server()
            .listen()
            .address(System.getenv().getOrDefault("GPUACCT_LISTEN", "127.0.0.1:9480")),
        file.server()
            .url()
            .parsed(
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
            .orElse(System.getenv("GPUACCT_URL")),
        file.server().certificate().file().orElse(null),
        file.server().key().file().orElse(null));
  }
}
