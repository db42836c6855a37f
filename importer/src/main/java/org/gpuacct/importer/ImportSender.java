package org.gpuacct.importer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Gatherers;
import org.gpuacct.host.Log;
import org.gpuacct.host.Terminal;
import org.gpuacct.host.text.Progress;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.RowSpans;
import org.gpuacct.importer.series.RowsToSample;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.reports.ImportReport;
import org.jspecify.annotations.Nullable;

/** Sends jobs and samples to the server in batches, and keeps the count. */
public final class ImportSender {
  private static final int JOBS_PER_BATCH = 200;

  /** A whole number of the store's chunks. */
  private static final int SAMPLES_PER_BATCH = 8_000;

  /** Finer readings are merged to about the agent's own interval. */
  private static final RowsToSample.Grain GRAIN = new RowsToSample.Grain(9_000, 1);

  private final ServerApi server;
  private final boolean isTrial;
  private final @Nullable String givenCluster;
  private final List<String> known;
  private final ImportCounts counts = new ImportCounts();
  private final Set<String> warned = new TreeSet<>();
  private volatile boolean isUnfinished;

  /** It asks the server at once, so that one who may not import is told before a file is read. */
  public ImportSender(ServerApi server, boolean isTrial, @Nullable String cluster) {
    this.server = server;
    this.isTrial = isTrial;
    this.givenCluster = cluster;
    known = server.list(Route.get("clusters"), QueryString.NONE, String[].class);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  if (isUnfinished) {
                    Terminal terminal = Terminal.standardError();
                    terminal.print(terminal.isTerminal() ? "\n" : "");
                    Log.say(
                        "a part has been stored; the same command adds the rest, and doubles nothing");
                  }
                }));
  }

  ImportCounts counts() {
    return counts;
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
          jobs.stream().gather(Gatherers.windowFixed(JOBS_PER_BATCH)).toList()) {
        send(ImportBatch.ofJobs(isTrial, part));
        part.forEach(counts::count);
        sent.addAndGet(part.size());
      }
    }
  }

  /** Takes a GPU that has its node and index. */
  void send(String cluster, LoggedGpu logged) {
    String node = PastJob.shortName(requireNonNull(logged.node()));
    int index = requireNonNull(logged.index());
    Gpu gpu =
        new Gpu(
            requireNonNullElse(logged.uuid(), ImportBatch.UNNAMED + node + "-" + index),
            requireNonNullElse(logged.model(), "unknown"),
            index,
            null);
    List<Sample> samples = new ArrayList<>();
    Runnable flush =
        () -> {
          send(
              new ImportBatch(
                  isTrial, List.of(), cluster, node, List.of(new Batch.Series(gpu, samples))));
          samples.clear();
        };
    RowSpans.run(
        logged.rows(),
        GRAIN,
        sample -> {
          samples.add(sample);

          if (samples.size() == SAMPLES_PER_BATCH) {
            flush.run();
          }
        });
    flush.run();
    counts.count(cluster, node, index);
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
            server.object(Route.post("import/join"), QueryString.NONE, ImportReport.Turn.class);
        counts.add(turn.done());
        done.addAndGet(turn.jobs());
        waiting.set(turn.waitingJobs());
      }
    }
    isUnfinished = false;
    warned.forEach(Log::say);
    return counts.summary(isTrial);
  }

  private void send(ImportBatch batch) {
    ImportReport report = server.send(Route.post("import"), batch.encode(), ImportReport.class);
    isUnfinished = !isTrial;
    counts.add(report);
    if (report.differingGpuSeconds() > 0) {
      warned.add(
          "warning: "
              + batch.node()
              + " has other samples for the same times already, which were kept; if these are another node's, give --node, and if the first were wrong, run `gpuacct import forget --cluster "
              + batch.cluster()
              + " --node "
              + batch.node()
              + "` and import these again");
    }
    if (report.strayGpuSeconds() > 0) {
      warned.add(
          "no imported job names the node "
              + batch.node()
              + "; if the scheduler calls it otherwise, give --node or --node-label");
    }
  }
}
