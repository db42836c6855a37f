package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.RowSpans;
import org.gpuacct.importer.series.RowsToSample;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.samples.SampledJob;

/** The GPUs of logs as a job, or as the jobs that saved samples name. */
public final class LogJobs {
  /** Past so many rows, several make one sample, so that memory does not grow with the log. */
  static final long MOST_SAMPLES = 200_000;

  /** Gaps cannot be merged away. */
  private static final long MAX_SAMPLES = 3 * MOST_SAMPLES;

  private record Spanned(LoggedGpu gpu, List<Sample> samples, RowSpans times) {}

  private LogJobs() {}

  /** Takes the name for messages, and the id for a job that has none. */
  public static List<SampledJob> of(List<LoggedGpu> gpus, String name, String id) {
    RowsToSample.Grain grain =
        new RowsToSample.Grain(
            0,
            Math.ceilDiv(gpus.stream().mapToLong(gpu -> gpu.rows().count()).sum(), MOST_SAMPLES));
    AtomicLong count = new AtomicLong();
    Map<LoggedGpu.Job, List<Spanned>> jobs = new LinkedHashMap<>();
    gpus.parallelStream()
        .map(
            gpu -> {
              List<Sample> samples = new ArrayList<>();
              return new Spanned(
                  gpu,
                  samples,
                  RowSpans.run(
                      gpu.rows(),
                      grain,
                      sample -> {
                        if (count.incrementAndGet() <= MAX_SAMPLES) {
                          samples.add(sample);
                        }
                      }));
            })
        .forEachOrdered(
            one ->
                jobs.computeIfAbsent(
                        requireNonNullElse(
                            one.gpu().job(), new LoggedGpu.Job(id, 1, null, null, null, null)),
                        _ -> new ArrayList<>())
                    .add(one));
    if (count.get() > MAX_SAMPLES) {
      throw new Failure(
          name
              + " breaks into more than the limit of "
              + MAX_SAMPLES
              + " pieces at its gaps; split it");
    }
    return jobs.entrySet().stream().map(job -> job(job.getKey(), job.getValue(), name)).toList();
  }

  /** Refuses a GPU that is several, or whose times are too coarse. */
  public static void refuseClash(RowSpans times, String name) {
    times
        .overlap()
        .ifPresent(
            line -> {
              throw new Failure(
                  name
                      + " goes through the same times more than once, as in line "
                      + line
                      + ", and is too long to be put in order here; sort its rows by time");
            });
    times
        .clash()
        .ifPresent(
            line -> {
              throw new Failure(
                  name
                      + " gives one GPU several readings at one time, as in line "
                      + line
                      + "; if its header does not fit its rows, give --columns; if its times have lost their seconds, --interval; and keep each host's log apart");
            });
  }

  private static SampledJob job(LoggedGpu.Job job, List<Spanned> gpus, String name) {
    long startMs = gpus.stream().mapToLong(one -> one.gpu().rows().firstMs()).min().orElseThrow();
    long endMs = gpus.stream().mapToLong(one -> one.times().lastMs()).max().orElseThrow();
    boolean isSaved = gpus.getFirst().gpu().job() != null;
    if (!isSaved
        && (endMs - startMs < 100
            || gpus.stream().allMatch(one -> one.gpu().rows().firstMs() == one.times().lastMs()))) {
      throw new Failure(
          name
              + " shows each GPU at one moment only; if its index only counts rows, leave that out with --columns, and else "
              + LogReader.HOW_TO_RECORD);
    }
    gpus.forEach(one -> refuseClash(one.times(), name));
    List<HeldGpu> held =
        gpus.stream()
            .map(
                one ->
                    new HeldGpu(
                        one.gpu().node(),
                        one.gpu().index(),
                        one.gpu().uuid(),
                        one.gpu().model(),
                        one.gpu().part(),
                        one.times().lastMs()
                            - one.gpu().rows().firstMs()
                            + (isSaved ? 0 : absentMs(one, startMs, endMs)),
                        Usage.of(one.samples()),
                        null))
            .toList();
    JobHeading heading =
        new JobHeading(
            null,
            job.cluster(),
            job.id(),
            job.attempt(),
            name.replaceFirst("^[^,]*/", ""),
            job.user(),
            job.account(),
            null,
            JobState.ENDED,
            startMs,
            endMs,
            true,
            false,
            false,
            JobHeading.Submission.UNKNOWN);
    return new SampledJob(JobReport.of(heading, held, 0), position -> gpus.get(position).samples());
  }

  /** A GPU whose rows start late or stop early was held all the same, and not measured. */
  private static long absentMs(Spanned one, long startMs, long endMs) {
    return LongStream.of(one.gpu().rows().firstMs() - startMs, endMs - one.times().lastMs())
        .filter(ms -> ms > one.times().shortestGapMs())
        .sum();
  }
}
