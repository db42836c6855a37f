package org.gpuacct.server;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.CredentialOwners;
import org.gpuacct.server.access.Credentials;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.api.Authenticator;
import org.gpuacct.server.api.CentreRoutes;
import org.gpuacct.server.api.CredentialRoutes;
import org.gpuacct.server.api.HttpListener;
import org.gpuacct.server.api.IngestRoutes;
import org.gpuacct.server.api.Operation;
import org.gpuacct.server.api.PolicyRoutes;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.QueryRoutes;
import org.gpuacct.server.api.RequestLimits;
import org.gpuacct.server.api.Routes;
import org.gpuacct.server.api.SweepRoutes;
import org.gpuacct.server.api.TcpPort;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.imports.Imports;
import org.gpuacct.server.ingest.ChunkMover;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.ingest.Retention;
import org.gpuacct.server.mail.MailFile;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mail.Mailer;
import org.gpuacct.server.mail.MessageDispatcher;
import org.gpuacct.server.mail.MessageSender;
import org.gpuacct.server.mail.WebhookSender;
import org.gpuacct.server.mailreports.BudgetMails;
import org.gpuacct.server.mailreports.JobEndMails;
import org.gpuacct.server.mailreports.MailReportSettings;
import org.gpuacct.server.mailreports.MonthlyReports;
import org.gpuacct.server.mailreports.WeeklyDigests;
import org.gpuacct.server.metrics.MetricsEndpoint;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.policy.OrderDispatcher;
import org.gpuacct.server.policy.PolicyLoop;
import org.gpuacct.server.policy.PolicyRequests;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.policy.PolicyStatus;
import org.gpuacct.server.policy.Simulation;
import org.gpuacct.server.query.CentreReports;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.NodeStatuses;
import org.gpuacct.server.query.Nodes;
import org.gpuacct.server.query.PolicyEffects;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.query.Rollups;
import org.gpuacct.server.query.Sweeps;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.MessageTable.Channel;
import org.gpuacct.server.web.Pages;
import org.gpuacct.server.web.ReportPage;
import org.jspecify.annotations.Nullable;

/** A running server. */
public final class Server implements AutoCloseable {
  private static final long FINISH_EVERY_MS = 1_000;
  private static final long SEAL_EVERY_MS = 60_000;
  private static final long ANNOUNCE_EVERY_MS = 60_000;
  private static final long RELOAD_EVERY_MS = 2_000;

  private final FileChannel lock;
  private final ChunkStore chunks;
  private final Database database;
  private final Clocks clocks;
  private final Reloader site;
  private final Ingest ingest;
  private final Tokens tokens;
  private final List<IdentityProvider> providers;
  private final Access access;
  private final JobReviewer reviewer;
  private final Reports reports;
  private final CentreReports centre;
  private final PolicyLoop policyLoop;
  private final HttpListener listener;
  private final List<Worker> workers;
  private volatile boolean leads;

  private Server(ServerSettings settings, Clocks clocks, @Nullable Path mailFile)
      throws IOException {
    this.clocks = clocks;
    site = new Reloader(settings.rules());
    lock = Disk.claim(settings.folder(), "server");
    chunks = settings.chunks().get();
    database = Database.open(settings.engine(), chunks);
    ingest = new Ingest(database, clocks, settings.finalAfterMs(), () -> site.get().advice());
    tokens = new Tokens(database, clocks);
    providers = mailFile == null ? settings.providers() : List.of();
    access = new Access(database, tokens, providers, () -> site.get().roles(), clocks);
    reviewer = new JobReviewer(() -> site.get().advice());
    reports = new Reports(database, () -> site.get().rates(), reviewer, clocks);
    centre =
        new CentreReports(
            database,
            () -> site.get().centre(),
            () ->
                site.get().policy().rules().stream()
                    .map(
                        rule ->
                            new PolicyEffects.Threshold(
                                rule.name(), rule.windowMs(), rule.belowPct()))
                    .toList(),
            ZoneId.systemDefault(),
            clocks);
    policyLoop = new PolicyLoop(database, () -> site.get().policy(), reviewer, clocks);
    TcpPort port = new TcpPort(settings.network(), settings.folder());
    listener = listen(settings.socket(), port);
    workers =
        Stream.concat(
                workers(
                    port,
                    new Retention(database, settings.keepSamplesMs(), clocks),
                    senders(mailFile))
                    .stream(),
                providers.stream()
                    .map(
                        provider ->
                            new Worker(
                                "announcing of the server's address",
                                every(ANNOUNCE_EVERY_MS, () -> provider.announce(port.address())))))
            .toList();
  }

  private HttpListener listen(Path socket, TcpPort port) throws IOException {
    Supplier<PolicySettings> policy = () -> site.get().policy();
    Supplier<WebSettings> web = () -> site.get().web();
    Authenticator authenticator = new Authenticator(access, web, new RequestLimits());
    Credentials credentials = new Credentials(database, clocks);
    Queries queries =
        new Queries(
            new Jobs(database, reviewer, clocks),
            new Nodes(database, clocks),
            new NodeStatuses(database, clocks),
            reports,
            centre,
            new Charts(database, clocks),
            clocks);
    PolicyRoutes policyRoutes =
        new PolicyRoutes(
            queries,
            new PolicyStatus(database, policy, site::refusal, policyLoop, clocks),
            new Simulation(database, policy, clocks),
            new PolicyRequests(database, policy, clocks));
    QueryRoutes read = new QueryRoutes(queries);
    SweepRoutes sweeps = new SweepRoutes(database, queries, new Sweeps(reviewer, clocks));
    CentreRoutes centreRoutes = new CentreRoutes(queries, ReportPage::asFile);
    CredentialRoutes secrets = new CredentialRoutes(tokens, credentials, web, port::address);
    IngestRoutes write =
        new IngestRoutes(
            database,
            ingest,
            new Imports(database, clocks),
            new Outbox(database, clocks),
            new OrderDispatcher(database, policy, reviewer, clocks));
    List<List<Operation>> operations =
        List.of(
            read.jobs(),
            sweeps.operations(),
            read.nodes(),
            read.reports(),
            centreRoutes.operations(),
            write.notices(),
            policyRoutes.operations(),
            secrets.forHosts(),
            secrets.forUsers(),
            write.forImports(),
            write.forAgents(),
            write.forStewards());
    return HttpListener.start(
        socket,
        port,
        web,
        new Routes(database, authenticator, operations),
        routes -> {
          new MetricsEndpoint(authenticator, queries, policyRoutes, database).addTo(routes);
          new Pages(authenticator, credentials, queries, sweeps, centreRoutes, policyRoutes)
              .addTo(routes);
        });
  }

  private Map<Channel, MessageSender> senders(@Nullable Path mailFile) {
    Supplier<MailSettings> mail = () -> site.get().mail();
    return mailFile == null
        ? Map.of(Channel.MAIL, new Mailer(mail), Channel.WEBHOOK, new WebhookSender(mail))
        : Map.of(Channel.MAIL, new MailFile(mailFile), Channel.WEBHOOK, MessageSender.OFF);
  }

  private List<Worker> workers(
      TcpPort port, Retention retention, Map<Channel, MessageSender> senders) {
    Supplier<MailReportSettings> mailReports = () -> site.get().mailReports();

    return List.of(
        new Worker(
            "reading of the configuration",
            every(RELOAD_EVERY_MS, () -> site.read(ingest::accept))),
        new Worker("reading of the certificate", every(RELOAD_EVERY_MS, port::reload)),
        new Worker("watch on the disk", new DiskMonitor(database, senders, clocks)::turn),
        new Worker("choice of a leader", every(RELOAD_EVERY_MS, this::noteLead)),
        asLeader("closing of jobs", every(FINISH_EVERY_MS, ingest::finishWaiting)),
        new Worker("sealing of chunks", every(SEAL_EVERY_MS, ingest::sealChunks)),
        asLeader("moving of chunks", new ChunkMover(database, chunks, clocks)::turn),
        asLeader("summing for reports", new Rollups(database, clocks)::turn),
        asLeader("deleting of old samples", retention::turn),
        asLeader("check of tokens' owners", new CredentialOwners(database, clocks)::turn),
        asLeader("policy", policyLoop::turn),
        asLeader(
            "reporting on jobs that end",
            new JobEndMails(database, mailReports, reviewer, clocks)::turn),
        asLeader(
            "weekly digest",
            new WeeklyDigests(database, mailReports, access, reports, clocks)::turn),
        asLeader(
            "monthly report",
            new MonthlyReports(centre, mailReports, access::managers, ReportPage::asFile)::turn),
        asLeader("watch on budgets", new BudgetMails(centre, access::managers)::turn),
        asLeader(
            "mail",
            new MessageDispatcher(
                    database, Channel.MAIL, requireNonNull(senders.get(Channel.MAIL)), clocks)
                ::turn),
        asLeader(
            "webhook",
            new MessageDispatcher(
                    database, Channel.WEBHOOK, requireNonNull(senders.get(Channel.WEBHOOK)), clocks)
                ::turn));
  }

  public static Server start(ServerSettings settings, Clocks clocks) {
    return start(settings, clocks, null);
  }

  /** With a file for its mail, it sends nothing and calls no webhook, whatever its settings say. */
  public static Server start(ServerSettings settings, Clocks clocks, @Nullable Path mailFile) {
    try {
      Server server = new Server(settings, clocks, mailFile);
      server.noteLead();
      server.workers.forEach(Worker::start);
      return server;
    } catch (IOException e) {
      throw new Failure(
          "the server cannot start ("
              + Failure.reason(e)
              + "); run it as root, or set GPUACCT_HOME",
          e);
    }
  }

  @Override
  public void close() {
    try (lock;
        chunks;
        database;
        listener) {
      workers.forEach(Worker::close);
      providers.forEach(IdentityProvider::close);
    } catch (IOException e) {
      Log.say("the server did not stop cleanly: " + Failure.reason(e));
    }
  }

  private void noteLead() {
    boolean now = database.leads();
    if (database.isShared() && now != leads) {
      Log.say(
          now
              ? "this server leads, and runs the policy and the mail"
              : "this server no longer leads");
    }
    leads = now;
  }

  /** The leader asks again before each turn, since another may have taken over. */
  private Worker asLeader(String name, Worker.Task task) {
    return new Worker(name, () -> leads && database.leads() ? task.run() : FINISH_EVERY_MS);
  }

  private static Worker.Task every(long restMs, Runnable task) {
    return () -> {
      task.run();
      return restMs;
    };
  }
}
