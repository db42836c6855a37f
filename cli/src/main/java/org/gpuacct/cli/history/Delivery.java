package org.gpuacct.cli.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Gatherers;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.series.Logged;
import org.gpuacct.cli.series.Merging;
import org.gpuacct.cli.series.Spanning;
import org.gpuacct.cli.view.Progress;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.Sample;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.format.Batch;
import org.gpuacct.core.format.Parcel;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.ImportReport;
import org.jspecify.annotations.Nullable;

/** Sends jobs and samples to the server in parcels, and keeps the count. */
public final class Delivery {
  private static final int JOBS_PER_PARCEL = 200;

  /** A whole number of the store's chunks. */
  private static final int SAMPLES_PER_PARCEL = 8_000;

  /** Finer readings are merged to about the agent's own interval. */
  private static final Merging.Grain GRAIN = new Merging.Grain(9_000, 1);

  private final ServerApi server;
  private final boolean isTrial;
  private final @Nullable String givenCluster;
  private final List<String> known;
  private final Tally tally = new Tally();
  private final Set<String> warned = new TreeSet<>();
  private volatile boolean isUnfinished;

  /** It asks the server at once, so that one who may not import is told before a file is read. */
  public Delivery(ServerApi server, boolean isTrial, @Nullable String cluster) {
    this.server = server;
    this.isTrial = isTrial;
    this.givenCluster = cluster;
    known = server.list(Route.CLUSTERS, QueryString.NONE, String[].class);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  if (isUnfinished) {
                    Terminal.ERR.print(Terminal.ERR.isTerminal() ? "\n" : "");
                    Log.say(
                        "a part has been stored; the same command adds the rest, and doubles nothing");
                  }
                }));
  }

  Tally tally() {
    return tally;
  }

  /** The admin's, or else the one that a record names, or else the server's only one. */
  public Optional<String> cluster(String named) {
    String name =
        requireNonNullElse(
                givenCluster, named.isEmpty() && known.size() == 1 ? known.getFirst() : named)
            .strip();
    return name.isEmpty()
        ? Optional.empty()
        : Optional.of(
            known.contains(name)
                ? name
                : known.stream().filter(name::equalsIgnoreCase).findFirst().orElse(name));
  }

  public List<String> knownClusters() {
    return known;
  }

  void send(List<PastJob> jobs, String label) {
    AtomicLong sent = new AtomicLong();
    try (Progress _ = new Progress(label, () -> (double) sent.get() / jobs.size())) {
      for (List<PastJob> part :
          jobs.stream().gather(Gatherers.windowFixed(JOBS_PER_PARCEL)).toList()) {
        send(Parcel.ofJobs(isTrial, part));
        part.forEach(tally::count);
        sent.addAndGet(part.size());
      }
    }
  }

  /** Takes a GPU that has its node and index. */
  void send(String cluster, Logged logged) {
    String node = PastJob.shortName(requireNonNull(logged.node()));
    int index = requireNonNull(logged.index());
    Gpu gpu =
        new Gpu(
            requireNonNullElse(logged.uuid(), Parcel.UNNAMED + node + "-" + index),
            requireNonNullElse(logged.model(), "unknown"),
            index,
            null);
    List<Sample> samples = new ArrayList<>();
    Runnable flush =
        () -> {
          send(
              new Parcel(
                  isTrial, List.of(), cluster, node, List.of(new Batch.Series(gpu, samples))));
          samples.clear();
        };
    Spanning.run(
        logged.rows(),
        GRAIN,
        sample -> {
          samples.add(sample);

          if (samples.size() == SAMPLES_PER_PARCEL) {
            flush.run();
          }
        });
    flush.run();
    tally.count(cluster, node, index);
  }

  /** Has the server join samples to jobs, also those that an import left which was broken off. */
  public ImportSummary finish() {
    AtomicLong done = new AtomicLong();
    AtomicLong waiting = new AtomicLong(isTrial ? 0 : 1);
    try (Progress _ =
        new Progress(
            "joining samples to jobs", () -> (double) done.get() / (done.get() + waiting.get()))) {
      while (waiting.get() > 0) {
        ImportReport.Turn turn =
            server.object(Route.IMPORT_JOIN, QueryString.NONE, ImportReport.Turn.class);
        tally.add(turn.done());
        done.addAndGet(turn.jobs());
        waiting.set(turn.waitingJobs());
      }
    }
    isUnfinished = false;
    warned.forEach(Log::say);
    return tally.summary(isTrial);
  }

  private void send(Parcel parcel) {
    ImportReport report = server.send(Route.IMPORT, parcel.encode(), ImportReport.class);
    isUnfinished = !isTrial;
    tally.add(report);
    if (report.differingGpuSeconds() > 0) {
      warned.add(
          "warning: "
              + parcel.node()
              + " has other samples for the same times already, which were kept; if these are another node's, give --node, and if the first were wrong, run `gpuacct import forget --cluster "
              + parcel.cluster()
              + " --node "
              + parcel.node()
              + "` and import these again");
    }
    if (report.strayGpuSeconds() > 0) {
      warned.add(
          "no imported job names the node "
              + parcel.node()
              + "; if the scheduler calls it otherwise, give --node or --node-label");
    }
  }
}
