package org.gpuacct.cli.screen;

import java.util.List;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.NodeGpu;

/** What {@code top} asks the server. */
public final class Source {
  final ServerApi server;
  final int limit;
  private final QueryString jobs;
  private final QueryString cluster;
  private volatile boolean isStaff = true;

  public Source(ServerApi server, QueryString jobs, int limit, QueryString cluster) {
    this.server = server;
    this.jobs = jobs.with("limit", limit);
    this.limit = limit;
    this.cluster = cluster;
  }

  public List<JobReport> jobs() {
    return server.jobs(Route.TOP, jobs);
  }

  public List<NodeGpu> gpus() {
    return server.list(Route.NODES, cluster, NodeGpu[].class);
  }

  /** None for a caller whom the server has refused them. */
  public List<NodeGpu> gpusIfAllowed() {
    try {
      return isStaff ? gpus() : List.of();
    } catch (Refusal e) {
      if (e.status() != Refusal.FORBIDDEN) {
        throw e;
      }
      isStaff = false;
      return List.of();
    }
  }
}
