package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.reports.advice.Advisor;
import org.gpuacct.reports.advice.SampleSource;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.ChunkTable;
import org.gpuacct.server.store.HeldSamples;
import org.gpuacct.server.store.HostTable;
import org.gpuacct.server.store.Tables;

/** Adds to one job's report its hosts, its findings and what the policy did. */
public final class JobReviewer {
  /** On a larger site, listing the models takes longer than the rest of a report. */
  private static final long MOST_GPUS_LISTED_ANEW = 2_000;

  private static final long MODELS_KEPT_MS = 10 * 60_000;
  private static final long NODES_KEPT_MS = 7 * 24 * 3_600_000L;

  private record Stored(ChunkTable chunks, AttemptRow attempt, List<AllocationRow> rows)
      implements SampleSource {
    /** None where the first may be gone, since what is left would pass for the whole job. */
    @Override
    public List<Sample> of(int position, long fromMs, long toMs) {
      AllocationRow row = rows.get(position);
      return chunks.mayHaveExpired(attempt, row)
          ? List.of()
          : new HeldSamples(chunks).list(row, fromMs, toMs);
    }

    /** The quarter hours of a large job take a moment, and its samples a minute. */
    @Override
    public Usage sum(int position, long fromMs, long toMs) {
      AllocationRow row = rows.get(position);
      List<Sample> samples = new ArrayList<>();
      new HeldSamples(chunks).readQuarterHours(row, fromMs, toMs, samples::addAll);
      return Usage.of(samples);
    }
  }

  private record Models(long atMs, List<SchedulerSyntax.GpuType> types) {}

  private final Supplier<AdviceSettings> settings;
  private final Map<String, Models> modelsByCluster = new ConcurrentHashMap<>();

  public JobReviewer(Supplier<AdviceSettings> settings) {
    this.settings = settings;
  }

  public JobReport of(Tables tables, AttemptRow attempt, long nowMs) {
    return add(tables, attempt, Jobs.report(tables, attempt, nowMs, /* isLive= */ false), nowMs);
  }

  JobReport add(Tables tables, AttemptRow attempt, JobReport job, long nowMs) {
    return advisor(tables, attempt.cluster(), nowMs)
        .of(attempt.traits())
        .review(
            job,
            hosts(attempt, tables.hosts().of(attempt.id())),
            samples(tables, attempt, tables.allocations().of(attempt.id())),
            tables.log().events(attempt.id()));
  }

  static SampleSource samples(Tables tables, AttemptRow attempt, List<AllocationRow> rows) {
    return new Stored(tables.chunks(), attempt, rows);
  }

  /** A scheduler gives the cores of all nodes together. */
  static List<HostReport> hosts(AttemptRow attempt, List<HostTable.Row> rows) {
    int grantedCores = attempt.traits().cores() / Math.max(1, attempt.nodeCount());
    return rows.stream()
        .map(host -> HostReport.of(host.node(), host.usage(), grantedCores))
        .toList();
  }

  private List<SchedulerSyntax.GpuType> models(Tables tables, String cluster, long nowMs) {
    Models models = modelsByCluster.get(cluster);
    if (models == null
        || Math.abs(nowMs - models.atMs()) > MODELS_KEPT_MS
        || tables.gpus().highestId() <= MOST_GPUS_LISTED_ANEW) {
      models = new Models(nowMs, tables.gpus().models(cluster, nowMs - NODES_KEPT_MS));
      modelsByCluster.put(cluster, models);
    }
    return models.types();
  }

  /** A site that names its types knows better than a model's name how to ask for them. */
  Advisor advisor(Tables tables, String cluster, long nowMs) {
    AdviceSettings site = settings.get();
    SchedulerSyntax phrases = tables.clusters().phrases(cluster);
    List<SchedulerSyntax.GpuType> types =
        new ArrayList<>(site.types().getOrDefault(cluster, List.of()));
    types.addAll(site.types().getOrDefault("", List.of()));
    if (types.isEmpty()) {
      List<SchedulerSyntax.GpuType> reported = models(tables, cluster, nowMs);
      phrases.slices().forEach(slice -> types.add(withModel(slice, reported)));
      reported.stream()
          .filter(model -> !model.name().contains("MIG "))
          .forEach(
              model ->
                  types.add(
                      model.request().isEmpty()
                          ? new SchedulerSyntax.GpuType(
                              model.name(),
                              model.memoryBytes(),
                              phrases.model().replace("{model}", model.name()))
                          : model));
    }
    return new Advisor(site, phrases, types);
  }

  /** The agents tell what card a slice is cut from, where only one model has its profile. */
  private static SchedulerSyntax.GpuType withModel(
      SchedulerSyntax.GpuType slice, List<SchedulerSyntax.GpuType> reported) {
    List<SchedulerSyntax.GpuType> alike =
        reported.stream()
            .filter(model -> model.isSlice() && model.profile().equals(slice.profile()))
            .toList();
    return alike.size() == 1
        ? new SchedulerSyntax.GpuType(
            alike.getFirst().name(), alike.getFirst().memoryBytes(), slice.request())
        : slice;
  }
}
