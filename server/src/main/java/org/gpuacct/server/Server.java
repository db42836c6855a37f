package org.gpuacct.server;

import java.io.IOException;
import java.nio.channels.FileChannel;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Worker;
import org.gpuacct.server.api.Listener;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.mail.Mailer;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.Database;

/** A running server. */
public final class Server implements AutoCloseable {
  private static final long FINISH_EVERY_MS = 1_000;
  private static final long SEAL_EVERY_MS = 60_000;

  private final FileChannel lock;
  private final Database database;
  private final Listener listener;
  private final Worker finisher;
  private final Worker sealer;
  private final Worker mailer;

  private Server(ServerSettings settings, Clocks clocks) throws IOException {
    lock = Disk.claim(settings.folder(), "server");
    database = Database.open(settings.folder());
    Ingest ingest = new Ingest(database, clocks, settings.finalAfterMs());
    listener =
        Listener.start(
            settings.socket(),
            settings.listen(),
            ingest,
            new Jobs(database, clocks),
            new Outbox(database, clocks));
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

  public static Server start(ServerSettings settings, Clocks clocks) {
    try {
      Server server = new Server(settings, clocks);
      server.finisher.start();
      server.sealer.start();
      server.mailer.start();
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
        mailer) {
      // They close from right to left: the database after all who use it.
    } catch (IOException e) {
      Log.say("the server did not stop cleanly: " + Failure.reason(e));
    }
  }
}
