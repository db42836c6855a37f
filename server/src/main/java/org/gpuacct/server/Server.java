package org.gpuacct.server;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.function.Supplier;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.core.host.Worker;
import org.gpuacct.server.api.Listener;
import org.gpuacct.server.api.Routes;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.mail.Mailer;
import org.gpuacct.server.store.Database;

/** A running server. */
public final class Server implements AutoCloseable {
  private static final long FINISH_EVERY_MS = 1_000;
  private static final long SEAL_EVERY_MS = 60_000;

  private static final long RELOAD_EVERY_MS = 5_000;

  private final FileChannel lock;
  private final Database database;
  private final Listener listener;
  private final Worker finisher;
  private final Worker sealer;
  private final Worker mailer;
  private final Worker reloader;
  private final Trouble reloadTrouble = new Trouble();
  private volatile SiteRules rules;

  private Server(ServerSettings settings, Clocks clocks) throws IOException {
    rules = settings.rules().get();
    lock = Disk.claim(settings.folder(), "server");
    database = Database.open(settings.folder());
    Ingest ingest = new Ingest(database, clocks, settings.finalAfterMs());
    listener =
        Listener.start(
            settings.socket(),
            settings.network(),
            settings.folder(),
            new Routes(database, ingest, () -> rules.roles(), () -> rules.rates(), clocks));
    reloader = new Worker("reading of the configuration", () -> reload(settings.rules()));
    finisher =
        new Worker(
            "closing of jobs",
            () -> {
              ingest.finishWaiting();
              return FINISH_EVERY_MS;
            });
    sealer =
        new Worker(
            "sealing of chunks",
            () -> {
              ingest.sealChunks();
              return SEAL_EVERY_MS;
            });
    mailer = new Worker("mail", new Mailer(database, settings.mail(), clocks)::turn);
  }

  private long reload(Supplier<SiteRules> source) {
    try {
      SiteRules read = source.get();
      reloadTrouble.clear("the configuration is right again");
      if (!read.equals(rules)) {
        rules = read;
        Log.say("the changed configuration is in force");
      }
    } catch (Failure e) {
      reloadTrouble.report("the old configuration stays in force: " + e.getMessage());
    }
    listener.reload();
    return RELOAD_EVERY_MS;
  }

  public static Server start(ServerSettings settings, Clocks clocks) {
    try {
      Server server = new Server(settings, clocks);
      server.finisher.start();
      server.sealer.start();
      server.mailer.start();
      server.reloader.start();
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
        database;
        listener;
        finisher;
        sealer;
        mailer;
        reloader) {
      // They close from right to left: the database after all who use it.
    } catch (IOException e) {
      Log.say("the server did not stop cleanly: " + Failure.reason(e));
    }
  }
}
