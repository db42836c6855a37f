package org.gpuacct.agent.steward;

import java.util.List;
import org.gpuacct.agent.warn.WarningFeed;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Worker;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.Site;

/** The steward's duties. Each has a thread, so that one which waits holds up no other. */
public final class Steward implements AutoCloseable {
  private final List<Worker> duties;

  public Steward(
      Site site, Controller controller, ServerClient server, Clocks clocks, long intervalMs) {
    JobPoller poller =
        new JobPoller(controller, server, site.folder().resolve("steward"), clocks, intervalMs);
    SummaryWriter summaries = new SummaryWriter(controller, server, clocks, site.writeBack());
    ListSender accounts =
        new ListSender(
            "managers",
            () ->
                server.send(
                    Route.post("ingest/accounts"),
                    new AccountTree(
                            controller.cluster(), controller.accounts(), controller.phrases())
                        .encode()),
            intervalMs);
    ListSender nodes =
        new ListSender(
            "nodes",
            () ->
                server.send(
                    Route.post("ingest/nodes"),
                    new NodeList(controller.cluster(), controller.gpuNodes()).encode()),
            intervalMs);
    OrderExecutor orders = new OrderExecutor(controller, server, clocks, poller::hasToldSuspension);
    duties =
        List.of(
            new Worker("steward", poller::turn),
            new Worker("steward's write-back", summaries::turn),
            new Worker("steward's list of accounts", accounts::turn),
            new Worker("steward's list of nodes", nodes::turn),
            new Worker("steward's carrying out of the policy", orders::turn),
            new Worker(
                "steward's passing on of warnings",
                warnings(controller, server, orders, intervalMs)));
  }

  private static Worker.Task warnings(
      Controller controller, ServerClient server, OrderExecutor orders, long intervalMs) {
    return controller
        .warner()
        .map(
            warner ->
                new WarningFeed(
                    server, Route.get("ingest/warnings"), warner.andThen(orders::notePassedOn)))
        .<Worker.Task>map(
            feed ->
                () -> {
                  feed.fetch(QueryString.NONE.with("cluster", controller.cluster()));
                  return intervalMs;
                })
        .orElse(() -> Long.MAX_VALUE);
  }

  public void start() {
    duties.forEach(Worker::start);
  }

  @Override
  public void close() {
    duties.reversed().forEach(Worker::close);
  }
}
