package org.gpuacct.server;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.gpuacct.core.Failure;
import org.gpuacct.core.format.ChunkStore;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Worker;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.PassOwners;
import org.gpuacct.server.access.Passes;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.api.Admission;
import org.gpuacct.server.api.Callers;
import org.gpuacct.server.api.Listener;
import org.gpuacct.server.api.PassCalls;
import org.gpuacct.server.api.PolicyCalls;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Routes;
import org.gpuacct.server.api.WebSettings;
import org.gpuacct.server.bulletin.BulletinSettings;
import org.gpuacct.server.bulletin.Digests;
import org.gpuacct.server.bulletin.JobEnds;
import org.gpuacct.server.history.Imports;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.ingest.Mover;
import org.gpuacct.server.ingest.Retention;
import org.gpuacct.server.mail.Courier;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mail.Mailer;
import org.gpuacct.server.mail.Poster;
import org.gpuacct.server.metrics.Metrics;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.policy.OrderDesk;
import org.gpuacct.server.policy.Pleas;
import org.gpuacct.server.policy.PolicySettings;
import org.gpuacct.server.policy.Simulation;
import org.gpuacct.server.policy.Status;
import org.gpuacct.server.policy.Watch;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.NodeStatuses;
import org.gpuacct.server.query.Nodes;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.query.Reviews;
import org.gpuacct.server.query.Rollups;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.web.Pages;

/** A running server. */
public final class Server implements AutoCloseable {
  private static final long FINISH_EVERY_MS = 1_000;
  private static final long SEAL_EVERY_MS = 60_000;
  private static final long RELOAD_EVERY_MS = 2_000;

  private final FileChannel lock;
  private final ChunkStore chunks;
  private final Database database;
  private final Listener listener;
  private final List<Worker> workers;
  private volatile boolean leads;

  private Server(ServerSettings settings, Clocks clocks) throws IOException {
    Reloader site = new Reloader(settings.rules());
    lock = Disk.claim(settings.folder(), "server");
    chunks = settings.chunks().get();
    database = Database.open(settings.engine(), chunks);
    Supplier<PolicySettings> policy = () -> site.get().policy();
    Supplier<MailSettings> mail = () -> site.get().mail();
    Supplier<BulletinSettings> bulletins = () -> site.get().bulletins();

    Ingest ingest =
        new Ingest(database, clocks, settings.finalAfterMs(), () -> site.get().advice());
    Tokens tokens = new Tokens(database, clocks);
    Access access = new Access(database, tokens, () -> site.get().roles(), clocks);
    Reviews reviews = new Reviews(() -> site.get().advice());
    Reports reports = new Reports(database, () -> site.get().rates(), clocks);
    Watch watch = new Watch(database, policy, reviews, clocks);
    Queries queries =
        new Queries(
            new Jobs(database, reviews, clocks),
            new Nodes(database, clocks),
            new NodeStatuses(database, clocks),
            reports,
            new Charts(database, clocks),
            clocks);
    PolicyCalls policyCalls =
        new PolicyCalls(
            queries,
            new Status(database, policy, site::refusal, watch, clocks),
            new Simulation(database, policy, clocks),
            new Pleas(database, policy, clocks),
            new OrderDesk(database, policy, reviews, clocks));
    Supplier<WebSettings> web = () -> site.get().web();
    Callers callers = new Callers(access, web, new Admission());
    Passes passes = new Passes(database, clocks);
    Pages pages = new Pages(callers, passes, queries, policyCalls);
    Metrics metrics = new Metrics(callers, queries, policyCalls, database);
    listener =
        Listener.start(
            settings.socket(),
            settings.network(),
            settings.folder(),
            web,
            new Routes(
                database,
                callers,
                new PassCalls(passes, web),
                tokens,
                ingest,
                new Imports(database, clocks),
                new Outbox(database, clocks),
                queries,
                policyCalls),
            routes -> {
              metrics.addTo(routes);
              pages.addTo(routes);
            });

    Retention retention = new Retention(database, settings.keepSamplesMs(), clocks);
    workers =
        List.of(
            new Worker(
                "reading of the configuration",
                every(RELOAD_EVERY_MS, () -> site.read(ingest::accept))),
            new Worker("reading of the certificate", every(RELOAD_EVERY_MS, listener::reload)),
            new Worker(
                "watch on the disk",
                new DiskWatch(
                        database,
                        Map.of(
                            MessageTable.Channel.MAIL,
                            new Mailer(mail),
                            MessageTable.Channel.WEBHOOK,
                            new Poster(mail)),
                        clocks)
                    ::turn),
            new Worker("choice of a leader", every(RELOAD_EVERY_MS, this::noteLead)),
            asLeader("closing of jobs", every(FINISH_EVERY_MS, ingest::finishWaiting)),
            asLeader("sealing of chunks", every(SEAL_EVERY_MS, ingest::sealChunks)),
            asLeader("moving of chunks", new Mover(database, chunks, clocks)::turn),
            asLeader("summing for reports", new Rollups(database, clocks)::turn),
            asLeader("deleting of old samples", retention::turn),
            asLeader("check of tokens' owners", new PassOwners(database, clocks)::turn),
            asLeader("policy", watch::turn),
            asLeader(
                "reporting on jobs that end",
                new JobEnds(database, bulletins, reviews, clocks)::turn),
            asLeader(
                "weekly digest", new Digests(database, bulletins, access, reports, clocks)::turn),
            asLeader(
                "mail",
                new Courier(database, MessageTable.Channel.MAIL, new Mailer(mail), clocks)::turn),
            asLeader(
                "webhook",
                new Courier(database, MessageTable.Channel.WEBHOOK, new Poster(mail), clocks)
                    ::turn));
  }

  public static Server start(ServerSettings settings, Clocks clocks) {
    try {
      Server server = new Server(settings, clocks);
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
