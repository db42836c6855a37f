package org.gpuacct.agent.ledger;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.gpuacct.agent.sampler.SamplingLoop;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.core.Failure;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.core.host.Worker;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.Scheduler;

/**
 * Feeds the ledger. One thread only watches for events and has the sampler cut at once; another
 * does all that may wait for the scheduler.
 */
public final class Bookkeeper implements AutoCloseable {
  /** A listing is costly for the controller, so a node that is not in doubt asks seldom. */
  private static final long CHECK_INTERVALS = 60;

  private static final long DOUBT_INTERVALS = 3;

  private final EventFolder folder;
  private final Scheduler scheduler;
  private final Ledger ledger;
  private final Path ledgerFile;
  private final SamplingLoop sampling;
  private final Timeline timeline;
  private final long intervalMs;
  private final Queue<EventFolder.Event> events = new ConcurrentLinkedQueue<>();
  private final Worker keeper = new Worker("ledger", this::keep);
  private final Worker watcher = new Worker("watch for hooks", this::watch);
  private final Trouble diskTrouble = new Trouble();
  private byte[] saved = new byte[0];
  private long nextCheckMs;
  private long earliestCheckMs;

  public Bookkeeper(
      EventFolder folder,
      Scheduler scheduler,
      Ledger ledger,
      Path ledgerFile,
      SamplingLoop sampling,
      Timeline timeline,
      long intervalMs) {
    this.folder = folder;
    this.scheduler = scheduler;
    this.ledger = ledger;
    this.ledgerFile = ledgerFile;
    this.sampling = sampling;
    this.timeline = timeline;
    this.intervalMs = intervalMs;
  }

  /**
   * Takes up what happened while no agent ran. Call it before sampling starts, so the cuts count.
   */
  public void recover() throws IOException {
    try {
      if (Files.exists(ledgerFile)) {
        ledger.restore(Files.readAllBytes(ledgerFile));
      }
    } catch (FormatException e) {
      Log.say("ignoring " + ledgerFile + ", and asking the scheduler instead: " + e.getMessage());
    }
    collect();
  }

  public void start() {
    watcher.start();
    keeper.start();
  }

  @Override
  public void close() throws IOException {
    keeper.close();
    folder.close();
    watcher.close();
  }

  private long watch() throws IOException {
    return folder.awaitChange() ? collect() : Long.MAX_VALUE;
  }

  private long collect() throws IOException {
    for (EventFolder.Event event : folder.takeNew()) {
      sampling.cutAt(event.atMs());
      events.add(event);
      keeper.wake();
    }
    return 0;
  }

  private long keep() throws IOException {
    sampling.awaitDelivered(1); // The first look tells which cards there are.
    for (EventFolder.Event event; (event = events.peek()) != null; events.remove()) {
      apply(event);
      save();
      Files.deleteIfExists(event.file());
    }
    long nowMs = timeline.nowMs();
    if (nowMs >= (ledger.isInDoubt() ? earliestCheckMs : nextCheckMs)) {
      ledger.reconcile();
      earliestCheckMs = timeline.nowMs() + DOUBT_INTERVALS * intervalMs;
      // Nodes that started together must not ask together.
      nextCheckMs =
          nowMs
              + (long)
                  (CHECK_INTERVALS * intervalMs * ThreadLocalRandom.current().nextDouble(0.5, 1));
    }
    ledger.identifyGpus();
    save();
    if (ledger.isEmpty()) {
      timeline.catchUp();
    }
    return intervalMs;
  }

  private void apply(EventFolder.Event file) {
    HookEvent event;
    try {
      event = scheduler.readEvent(file.fields());
    } catch (Failure e) {
      Log.say("ignoring the event " + file.file() + ": " + e.getMessage());
      return;
    }
    if (event.kind() == HookEvent.Kind.RELEASE) {
      // The server takes a release to mean that the node has nothing more to send.
      sampling.awaitDelivered(file.atMs());
    }
    ledger.apply(event, file.atMs());
  }

  /** A full disk must not stop the books: what they say is shipped all the same. */
  private void save() {
    byte[] state = ledger.save();
    try {
      if (!Arrays.equals(state, saved)) {
        Disk.replace(ledgerFile, state);
        saved = state;
        diskTrouble.clear("the ledger can be saved again");
      }
    } catch (IOException e) {
      diskTrouble.report("the ledger cannot be saved (" + Failure.reason(e) + ")");
    }
  }
}
