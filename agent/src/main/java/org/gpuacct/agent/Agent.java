package org.gpuacct.agent;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.gpuacct.agent.ledger.Bookkeeper;
import org.gpuacct.agent.ledger.EventFolder;
import org.gpuacct.agent.ledger.Ledger;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.SamplingLoop;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.agent.spool.Shipper;
import org.gpuacct.agent.spool.Spool;
import org.gpuacct.agent.steward.Steward;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.host.Worker;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;

/** A running agent: readings and hooks' events go in, batches go to the server. */
public final class Agent implements AutoCloseable {
  private final FileChannel lock;
  private final Shipper shipper;
  private final SamplingLoop sampling;
  private final Bookkeeper bookkeeper;
  private final Worker steward;

  private Agent(AgentSettings settings, GpuSource source, Scheduler scheduler, Clocks clocks)
      throws IOException {
    Path folder = settings.folder();
    lock = Disk.claim(folder, "agent");
    List<String> nodes = settings.node() != null ? List.of(settings.node()) : scheduler.nodeNames();
    ServerClient server = new ServerClient(settings.serverSocket());
    Timeline timeline = new Timeline(clocks);
    Spool spool = new Spool(folder.resolve("spool"), settings.spoolLimitBytes());
    Shipper out = new Shipper(spool, server, nodes.getFirst(), timeline);
    shipper = out;

    Sampler sampler = new Sampler(timeline, settings.intervalMs());
    Checkpoint checkpoint =
        new Checkpoint(folder.resolve("checkpoint"), Checkpoint.currentBootId());
    checkpoint.restore(sampler).forEach(out::submit);
    sampling =
        new SamplingLoop(
            source,
            sampler,
            timeline,
            series -> {
              List<byte[]> batches =
                  series.isEmpty() ? List.of() : List.of(spool.seal(series, List.of()));
              checkpoint.save(sampler, batches);
              batches.forEach(out::submit);
            });

    Ledger ledger =
        new Ledger(
            scheduler,
            nodes,
            timeline,
            sampling::gpuWithFile,
            allocations -> out.submit(spool.seal(List.of(), allocations)));
    EventFolder events = new EventFolder(AgentSettings.eventsIn(folder), timeline);
    bookkeeper =
        new Bookkeeper(
            events,
            scheduler,
            ledger,
            folder.resolve("ledger"),
            sampling,
            timeline,
            settings.intervalMs());
    bookkeeper.recover();
    steward =
        new Worker(
            "steward",
            new Steward(scheduler, server, folder.resolve("steward"), clocks, settings.intervalMs())
                ::turn);
  }

  public static Agent start(
      AgentSettings settings, GpuSource source, Scheduler scheduler, Clocks clocks) {
    try {
      Agent agent = new Agent(settings, source, scheduler, clocks);
      agent.sampling.start();
      agent.bookkeeper.start();
      agent.shipper.start();
      if (settings.steward()) {
        agent.steward.start();
      }
      return agent;
    } catch (IOException e) {
      throw new Failure(
          "the agent cannot use "
              + settings.folder()
              + " ("
              + Failure.reason(e)
              + "); run it as root, or set GPUACCT_HOME",
          e);
    }
  }

  /** Starts one on this host's own GPUs. */
  public static Agent start(AgentSettings settings, Schedulers.Kind scheduler) {
    Agent agent =
        start(
            settings,
            new ProbedGpus(Clocks.SYSTEM, Map.of()),
            scheduler.connect().get(),
            Clocks.SYSTEM);
    Log.say(
        "the agent is running (scheduler "
            + scheduler.name()
            + ", every "
            + settings.intervalMs() / 1000
            + " s"
            + (settings.steward() ? ", as steward)" : ")"));
    return agent;
  }

  @Override
  public void close() {
    try (lock;
        shipper;
        sampling;
        bookkeeper;
        steward) {
      // They close from right to left: whatever writes batches stops before the shipper.
    } catch (IOException e) {
      Log.say("the agent did not stop cleanly: " + Failure.reason(e));
    }
  }
}
