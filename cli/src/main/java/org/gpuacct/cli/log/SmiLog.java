package org.gpuacct.cli.log;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.cli.view.SampledJob;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobState;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.report.HeldGpu;
import org.gpuacct.core.report.JobHeading;
import org.gpuacct.core.report.JobReport;

/**
 * A log of {@code nvidia-smi --query-gpu}, as a job. Each row stands for the time since the last.
 */
public final class SmiLog {
  public static final String USEFUL_FIELDS =
      "timestamp,index,utilization.gpu,memory.used,memory.total,power.draw";
  static final String HOW_TO_RECORD =
      "record one with `nvidia-smi --query-gpu=" + USEFUL_FIELDS + " --format=csv --loop=1`";

  /** A step is a gap if it is this many times the usual one, and at least this long. */
  private static final long GAP_STEPS = 5;

  private static final long SHORTEST_GAP_MS = 10_000;

  private SmiLog() {}

  public static SampledJob read(Path file, ZoneId zone, Consumer<String> warn) {
    LogLines lines = new LogLines(file, zone);
    List<Row> rows = lines.rows().stream().sorted(Comparator.comparingLong(Row::atMs)).toList();
    if (rows.isEmpty()) {
      throw new Failure(
          file
              + " has no readable row"
              + lines.skipped().map(skipped -> ": " + skipped).orElse("")
              + "; "
              + HOW_TO_RECORD);
    }
    List<List<Row>> gpus = byGpu(rows, lines);
    if (gpus.stream().allMatch(gpu -> gpu.getFirst().atMs() == gpu.getLast().atMs())
        || rows.getLast().atMs() - rows.getFirst().atMs() < 100) {
      throw new Failure(file + " shows one moment only; " + HOW_TO_RECORD);
    }
    gpus.forEach(gpu -> refuseMixedGpus(file, gpu));
    lines.skipped().ifPresent(skipped -> warn.accept(file + ": " + skipped));
    if (gpus.size() > 1 && rows.getFirst().gpu().isEmpty()) {
      warn.accept(
          file
              + " has no index column; its rows come in rounds of "
              + gpus.size()
              + ", and are read as that many GPUs");
    }

    List<List<Sample>> samples = gpus.stream().map(SmiLog::samples).toList();
    List<HeldGpu> held =
        IntStream.range(0, gpus.size())
            .mapToObj(
                i -> {
                  Row first = gpus.get(i).getFirst();
                  return new HeldGpu(
                      null,
                      requireNonNullElse(first.index(), i),
                      first.uuid(),
                      first.model(),
                      heldMs(gpus.get(i), rows),
                      Usage.of(samples.get(i)));
                })
            .toList();
    String name = file.getFileName().toString();
    JobHeading heading =
        JobHeading.standalone(
            name.replaceFirst("(?<=.)\\.\\w+$", ""),
            name,
            null,
            JobState.ENDED,
            rows.getFirst().atMs(),
            rows.getLast().atMs());
    return new SampledJob(JobReport.of(heading, held, 0), samples::get);
  }

  static long[] sortedStepsMs(List<Row> rows) {
    return IntStream.range(1, rows.size())
        .mapToLong(i -> rows.get(i).atMs() - rows.get(i - 1).atMs())
        .sorted()
        .toArray();
  }

  private static List<List<Row>> byGpu(List<Row> rows, LogLines lines) {
    if (rows.stream().allMatch(row -> row.gpu().isEmpty())) {
      return Rounds.split(rows, lines);
    }
    return rows.stream()
        .collect(Collectors.groupingBy(Row::gpu, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .sorted(Comparator.comparingInt(gpu -> requireNonNullElse(gpu.getFirst().index(), 0)))
        .toList();
  }

  private static void refuseMixedGpus(Path file, List<Row> gpu) {
    List<Row> clashing =
        IntStream.range(1, gpu.size())
            .filter(
                i ->
                    gpu.get(i).atMs() == gpu.get(i - 1).atMs()
                        && !gpu.get(i).over(1000).equals(gpu.get(i - 1).over(1000)))
            .mapToObj(gpu::get)
            .toList();
    if (clashing.size() * 4 > gpu.size()) {
      throw new Failure(
          file
              + " gives one GPU several readings at one time, as in line "
              + clashing.getFirst().line()
              + "; check that its header fits its rows, that it comes from one host, and that its times have kept their seconds");
    }
  }

  /** A GPU whose rows start late or stop early was held all the same, and not measured. */
  private static long heldMs(List<Row> gpu, List<Row> all) {
    long gapMs = shortestGapMs(usualStepMs(gpu));
    long lateMs = gpu.getFirst().atMs() - all.getFirst().atMs();
    long earlyMs = all.getLast().atMs() - gpu.getLast().atMs();
    return gpu.getLast().atMs()
        - gpu.getFirst().atMs()
        + (lateMs > gapMs ? lateMs : 0)
        + (earlyMs > gapMs ? earlyMs : 0);
  }

  private static List<Sample> samples(List<Row> gpu) {
    long usualMs = usualStepMs(gpu);
    List<Sample> samples = new ArrayList<>();
    for (int i = 0; i < gpu.size(); i++) {
      long stepMs = i == 0 ? 0 : gpu.get(i).atMs() - gpu.get(i - 1).atMs();
      samples.add(gpu.get(i).over(stepMs > shortestGapMs(usualMs) ? usualMs : stepMs));
    }
    return samples;
  }

  private static long usualStepMs(List<Row> gpu) {
    long[] stepsMs = LongStream.of(sortedStepsMs(gpu)).filter(step -> step > 0).toArray();
    return stepsMs.length == 0 ? 0 : stepsMs[(stepsMs.length - 1) / 2];
  }

  private static long shortestGapMs(long usualStepMs) {
    return Math.max(GAP_STEPS * usualStepMs, SHORTEST_GAP_MS);
  }
}
