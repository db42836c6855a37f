package org.gpuacct.agent.steward;

import java.util.List;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.AccountTree;
import org.gpuacct.core.format.NodeList;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Worker;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Site;

/** The steward's duties. Each has a thread, so that one which waits holds up no other. */
public final class Steward implements AutoCloseable {
  private final List<Worker> duties;

  public Steward(
      Site site, Scheduler scheduler, ServerClient server, Clocks clocks, long intervalMs) {
    Surveyor surveyor =
        new Surveyor(scheduler, server, site.folder().resolve("steward"), clocks, intervalMs);
    Scribe scribe = new Scribe(scheduler, server, clocks, site.writeBack());
    Registrar accounts =
        new Registrar(
            "managers",
            () ->
                server.send(
                    Route.ACCOUNT_TREE,
                    new AccountTree(scheduler.cluster(), scheduler.accounts(), scheduler.phrases())
                        .encode()),
            intervalMs);
    Registrar nodes =
        new Registrar(
            "nodes",
            () ->
                server.send(
                    Route.NODE_LIST,
                    new NodeList(scheduler.cluster(), scheduler.gpuNodes()).encode()),
            intervalMs);
    Enforcer enforcer = new Enforcer(scheduler, server, clocks, surveyor::hasToldSuspension);
    duties =
        List.of(
            new Worker("steward", surveyor::turn),
            new Worker("steward's write-back", scribe::turn),
            new Worker("steward's list of accounts", accounts::turn),
            new Worker("steward's list of nodes", nodes::turn),
            new Worker("steward's carrying out of the policy", enforcer::turn));
  }

  public void start() {
    duties.forEach(Worker::start);
  }

  @Override
  public void close() {
    duties.reversed().forEach(Worker::close);
  }
}
