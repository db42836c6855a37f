package org.gpuacct.agent;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.gpuacct.agent.ledger.Ledger;
import org.gpuacct.agent.ledger.LedgerLoop;
import org.gpuacct.agent.ledger.SharedGpuSplitter;
import org.gpuacct.agent.pause.PausableGpus;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.agent.relay.Relay;
import org.gpuacct.agent.sampler.CutRequests;
import org.gpuacct.agent.sampler.InventoryFile;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.SamplingLoop;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.agent.spool.Shipper;
import org.gpuacct.agent.spool.Spool;
import org.gpuacct.agent.steward.Steward;
import org.gpuacct.agent.tally.NodeRecordsWriter;
import org.gpuacct.agent.warn.NodeWarner;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Failure;
import org.gpuacct.model.GpuFault;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/** A running agent: readings and hooks' events go in, batches go to the server. */
public final class Agent implements AutoCloseable {
  private final FileChannel lock;
  private final NodeScheduler scheduler;
  private final Timeline timeline;
  private final InventoryFile inventory;
  private final Spool spool;
  private final Shipper shipper;
  private final Sampler sampler;
  private final Checkpoint checkpoint;
  private final @Nullable NodeRecordsWriter recorder;
  private final SharedGpuSplitter splitter;
  private final SamplingLoop sampling;
  private final LedgerLoop ledgerLoop;
  private final @Nullable Steward steward;
  private final @Nullable Relay relay;
  private final @Nullable CutRequests cutRequests;
  private final @Nullable NodeWarner warner;

  private Agent(
      AgentSettings settings,
      GpuSource source,
      NodeScheduler scheduler,
      Function<Site, Controller> controller,
      Clocks clocks)
      throws IOException {
    Site site = settings.site();
    Path folder = site.folder();
    Pause pause = new Pause(folder);
    long intervalMs = settings.intervalMs();
    lock = Disk.claim(folder, "agent");
    this.scheduler = scheduler;
    List<String> nodes = settings.node() != null ? List.of(settings.node()) : scheduler.nodeNames();
    Endpoint endpoint = settings.server();
    ServerClient server = new ServerClient(endpoint);
    relay = settings.token() == null ? null : startRelay(settings.serverSocket(), endpoint);
    String bootId = Checkpoint.currentBootId();
    timeline = Timeline.keptIn(folder.resolve("timeline"), bootId, clocks);
    inventory = new InventoryFile(folder);
    KnownGpus knownGpus = new KnownGpus();

    StatusReporter status =
        new StatusReporter(nodes.getFirst(), knownGpus, pause, this::hookMs, clocks, intervalMs);
    spool = new Spool(folder.resolve("spool"), settings.spoolLimitBytes());
    shipper =
        new Shipper(
            spool,
            server,
            nodes.getFirst(),
            scheduler::knownCluster,
            intervalMs,
            timeline,
            () -> status.reportIfDue(server));
    sampler = new Sampler(timeline, intervalMs);
    checkpoint = new Checkpoint(folder.resolve("checkpoint"), bootId);
    NodeRecords records = scheduler.nodeRecords().orElse(null);
    recorder =
        records == null
            ? null
            : new NodeRecordsWriter(records, folder.resolve("tallies"), timeline, intervalMs);
    splitter = new SharedGpuSplitter(timeline, this::shipParts);
    sampling =
        new SamplingLoop(
            new PausableGpus(source, pause, clocks), sampler, knownGpus, timeline, this::afterLook);
    Ledger ledger = new Ledger(nodes, timeline, knownGpus, this::shipAllocations, this::shipFault);
    ledgerLoop =
        new LedgerLoop(
            site,
            scheduler,
            ledger,
            knownGpus,
            splitter,
            sampling,
            timeline,
            intervalMs,
            this::ship);
    cutRequests = takeCutRequests(folder, sampling);
    warner =
        scheduler.isWarnedByController()
            ? null
            : new NodeWarner(scheduler, server, nodes.getFirst(), ledgerLoop::hasJobs, intervalMs);
    steward =
        settings.steward()
            ? new Steward(site, controller.apply(site), server, clocks, intervalMs)
            : null;
  }

  public static Agent start(
      AgentSettings settings,
      GpuSource source,
      NodeScheduler scheduler,
      Function<Site, Controller> controller,
      Clocks clocks) {
    try {
      Agent agent = new Agent(settings, source, scheduler, controller, clocks);
      agent.run();
      return agent;
    } catch (IOException e) {
      throw new Failure(
          "the agent cannot use "
              + settings.site().folder()
              + " ("
              + Failure.reason(e)
              + "); run it as root, or set GPUACCT_HOME",
          e);
    }
  }

  /** Starts one on this host's own GPUs. */
  public static Agent start(AgentSettings settings, SchedulerKind scheduler) {
    Agent agent =
        start(
            settings,
            ProbedGpus.forAgent(Clocks.SYSTEM, Vendors.exporter(settings.exporter())),
            scheduler.node().apply(settings.site()),
            scheduler.controller(),
            Clocks.SYSTEM);
    Log.say(
        "the agent is running (scheduler "
            + scheduler.name()
            + ", every "
            + BigDecimal.valueOf(settings.intervalMs(), 3).stripTrailingZeros().toPlainString()
            + " s"
            + (settings.steward() ? ", as steward)" : ")"));
    return agent;
  }

  @Override
  public void close() {
    try (lock;
        shipper;
        recorder;
        sampling;
        ledgerLoop;
        scheduler;
        steward;
        warner;
        cutRequests;
        relay) {
      // They close from right to left: whatever writes batches stops before the shipper.
    } catch (IOException e) {
      Log.say("the agent did not stop cleanly: " + Failure.reason(e));
    }
  }

  /** The GPUs are sampled whether or not users can ask here. */
  private static @Nullable Relay startRelay(Path socket, Endpoint server) {
    try {
      return Relay.start(socket, server);
    } catch (Failure e) {
      Log.say("this agent vouches for no user: " + e.getMessage());
      return null;
    }
  }

  private static @Nullable CutRequests takeCutRequests(Path folder, SamplingLoop sampling) {
    try {
      return new CutRequests(folder, sampling::cutAfterNextLook);
    } catch (IOException e) {
      Log.say(
          "`gpuacct job` inside a job will wait for the next sample, since no socket can be made beside "
              + folder
              + ": "
              + Failure.reason(e));
      return null;
    }
  }

  private @Nullable Long hookMs() {
    return ledgerLoop.hookMs();
  }

  private void run() throws IOException {
    for (byte[] batch : checkpoint.restore(sampler)) {
      shipper.submit(batch);
      if (recorder != null) {
        recorder.afterLook(Batch.decode(batch).series(), sampler);
      }
    }
    ledgerLoop.recover();
    scheduler.watch();
    sampling.start();
    ledgerLoop.start();
    shipper.start();
    if (recorder != null) {
      recorder.start();
    }
    if (warner != null) {
      warner.start();
    }
    if (steward != null) {
      steward.start();
    }
  }

  private void afterLook(SamplingLoop.Look look) {
    List<Batch.Series> series = look.series();
    Batch batch = Batch.ofSamples(series, look.faults());
    List<byte[]> batches = batch.isEmpty() ? List.of() : List.of(spool.withKey(batch));
    checkpoint.save(sampler, batches);
    if (recorder != null) {
      recorder.afterLook(series, sampler);
    }
    batches.forEach(shipper::submit);
    splitter.add(look.readings(), look.depth(), series);
    ledgerLoop.afterLook();
    if (!series.isEmpty()) {
      shipper.noteSamples();
      inventory.update(look.readings(), timeline.nowMs());
    }
  }

  private void ship(Batch batch) {
    shipper.submit(spool.withKey(batch));
  }

  private void shipFault(GpuFault fault) {
    ship(Batch.ofSamples(List.of(), List.of(fault)));
  }

  private void shipParts(List<Batch.Series> parts) {
    if (recorder != null) {
      recorder.addParts(parts);
    }
    ship(Batch.ofSamples(parts, List.of()));
  }

  private void shipAllocations(List<Allocation> allocations) {
    if (recorder != null) {
      recorder.addAllocations(allocations);
    }
    ship(Batch.ofAllocations(allocations));
  }
}
