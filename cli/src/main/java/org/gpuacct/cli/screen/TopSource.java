package org.gpuacct.cli.screen;

import java.util.List;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.NodeGpu;

/** What {@code top} asks the server. */
public final class TopSource {
  final ServerApi server;
  final int limit;
  private final QueryString jobs;
  private final QueryString cluster;
  private volatile boolean isStaff = true;

  public TopSource(ServerApi server, QueryString jobs, int limit, QueryString cluster) {
    this.server = server;
    this.jobs = jobs.with("limit", limit);
    this.limit = limit;
    this.cluster = cluster;
  }

  public List<JobReport> jobs() {
    return server.jobs(Route.get("top"), jobs);
  }

  public List<NodeGpu> gpus() {
    return server.list(Route.get("nodes"), cluster, NodeGpu[].class);
  }

  /** None for a caller whom the server has refused them. */
  public List<NodeGpu> gpusIfAllowed() {
    try {
      return isStaff ? gpus() : List.of();
    } catch (HttpRefusal e) {
      if (e.status() != HttpRefusal.FORBIDDEN) {
        throw e;
      }
      isStaff = false;
      return List.of();
    }
  }
}
