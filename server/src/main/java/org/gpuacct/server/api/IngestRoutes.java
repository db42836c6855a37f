package org.gpuacct.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.gpuacct.server.access.Right.ADMINISTER;
import static org.gpuacct.server.access.Right.NOTIFY;
import static org.gpuacct.server.access.Right.SEND_SAMPLES;
import static org.gpuacct.server.access.Right.STEWARD;
import static org.gpuacct.server.api.Operation.get;
import static org.gpuacct.server.api.Operation.post;
import static org.gpuacct.server.api.Parameter.CLUSTER;
import static org.gpuacct.server.api.Parameter.flag;
import static org.gpuacct.server.api.Parameter.text;

import java.util.List;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.PastCapacity;
import org.gpuacct.protocol.format.RestoreNotice;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.imports.Imports;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.policy.OrderDispatcher;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Scope;

/** The routes by which agents, stewards and imports tell the server things. */
public record IngestRoutes(
    Database database, Ingest ingest, Imports imports, Outbox outbox, OrderDispatcher orders) {
  private static final Parameter AFTER =
      Parameter.whole("after", "The id of the last warning that was passed on.");

  public List<Operation> notices() {
    return List.of(
        post("no-gpu", NOTIFY, "Mails the admin the body, once an hour for each user.")
            .does(this::noGpu));
  }

  public List<Operation> forImports() {
    return List.of(
        get("clusters", ADMINISTER, "For admins: the names of the clusters on record.")
            .gives(String[].class, _ -> imports.clusters()),
        post("import", ADMINISTER, "For admins: takes in jobs or samples of the past.")
            .gives(
                ImportReport.class, request -> imports.accept(ImportBatch.decode(request.body()))),
        post(
                "import/capacity",
                ADMINISTER,
                "For admins: takes in a cluster's past GPU counts and outages.")
            .named("import_capacity")
            .gives(String.class, request -> imports.accept(PastCapacity.decode(request.body()))),
        post(
                "import/join",
                ADMINISTER,
                "For admins: joins imported samples to some of the imported jobs.")
            .named("import_join")
            .gives(ImportReport.Turn.class, _ -> imports.join()),
        post(
                "import/forget",
                ADMINISTER,
                "For admins: removes all that was imported into a cluster.")
            .named("import_forget")
            .takes(CLUSTER.required(), text("node", "Only this node's samples."))
            .gives(
                String.class,
                request -> imports.forget(request.required("cluster"), request.text("node"))));
  }

  public List<Operation> forAgents() {
    // A restore needs the server stopped, so this stays as it is.
    String acknowledgement =
        database
            .read(tables -> tables.batches().latestRestore())
            .map(RestoreNotice::text)
            .orElse(Operation.OK);
    return List.of(
        post("ingest/batches", SEND_SAMPLES, "For agents: samples and allocations.")
            .gives(
                String.class,
                request -> {
                  ingest.accept(sender(request), Shipment.decode(request.body()));
                  return acknowledgement;
                }),
        post(
                "ingest/status",
                SEND_SAMPLES,
                "For agents: their version, their hook and how many GPUs they see.")
            .named("agent_status")
            .does(request -> ingest.accept(sender(request), AgentStatus.decode(request.body()))),
        get(
                "ingest/node-warnings",
                SEND_SAMPLES,
                "For agents: the policy's warnings for the jobs on a node.")
            .takes(CLUSTER.required(), text("node", "The agent's own.").required(), AFTER)
            .gives(byte[].class, this::nodeWarnings));
  }

  public List<Operation> forStewards() {
    return List.of(
        post("ingest/survey", STEWARD, "For stewards: the scheduler's facts of jobs.")
            .does(request -> ingest.accept(sender(request), Survey.decode(request.body()))),
        post("ingest/nodes", STEWARD, "For stewards: the scheduler's GPU nodes.")
            .named("node_list")
            .does(request -> ingest.accept(sender(request), NodeList.decode(request.body()))),
        post("ingest/accounts", STEWARD, "For stewards: the accounts and their managers.")
            .named("account_tree")
            .does(request -> ingest.accept(sender(request), AccountTree.decode(request.body()))),
        get("ingest/questions", STEWARD, "For stewards: the attempts to ask about.")
            .takes(
                CLUSTER.required(), flag("urgent", "Only those that have just started or ended."))
            .gives(byte[].class, this::questions),
        post("ingest/orders", STEWARD, "For stewards: the next job to stop.")
            .gives(byte[].class, this::nextOrder),
        get(
                "ingest/warnings",
                STEWARD,
                "For stewards: the policy's warnings for the cluster's jobs.")
            .takes(CLUSTER.required(), AFTER)
            .gives(byte[].class, request -> warnings(request, Scope.ALL)),
        post("ingest/summaries", STEWARD, "For stewards: totals to write back.")
            .gives(byte[].class, this::summaries));
  }

  private static Sender sender(Request request) {
    return request.caller().sender();
  }

  private byte[] nextOrder(Request request) {
    StopOrder.Request asked = StopOrder.Request.decode(request.body());
    sender(request).checkCluster(asked.cluster());
    return StopOrder.encodeAnswer(request.body(), orders.exchange(asked));
  }

  private byte[] nodeWarnings(Request request) {
    String node = request.required("node");
    if (!sender(request).maySpeakFor(node)) {
      throw Request.wrong("node", "is not one that this host's token is for");
    }
    return warnings(request, Scope.ALL.onNodes(List.of(node)));
  }

  private byte[] warnings(Request request, Scope scope) {
    String cluster = request.required("cluster");
    sender(request).checkCluster(cluster);
    return JobWarning.encode(
        orders.warnings(
            scope.inCluster(cluster),
            requireNonNullElse(request.number("after", 0, Long.MAX_VALUE), 0L)));
  }

  private byte[] questions(Request request) {
    String cluster = request.required("cluster");
    sender(request).checkCluster(cluster);
    return ingest.questions(cluster, request.flag("urgent")).encode();
  }

  private byte[] summaries(Request request) {
    Summaries.Receipt receipt = Summaries.Receipt.decode(request.body());
    sender(request).checkCluster(receipt.cluster());
    return outbox.exchange(receipt).encodeAnswer(request.body());
  }

  /** The subject is the server's, so that a user can cause one mail an hour at most. */
  private void noGpu(Request request) {
    String user = requireNonNull(request.caller().user());

    ingest.accept(
        new AdminNotice(
            "A job of " + user + " got no GPU",
            "A command run by " + user + " says:\n\n" + new String(request.body(), UTF_8)));
  }
}
