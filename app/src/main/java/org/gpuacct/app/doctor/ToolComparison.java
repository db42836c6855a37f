package org.gpuacct.app.doctor;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.run.Recording;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.jspecify.annotations.Nullable;

/**
 * One figure of one card, by gpuacct and by its vendor's tool. Its components are the JSON fields.
 *
 * @param verdict agrees, differs, unsteady (the tool's looks scatter around gpuacct's mean), missed
 *     (only the tool has it), or unknown (the tool does not)
 */
public record ToolComparison(
    String gpu,
    String figure,
    @Nullable Double gpuacct,
    @Nullable Double tool,
    String toolName,
    String verdict) {

  private static final long SPAN_MS = 5_000;
  private static final long REST_MS = 200;

  /**
   * They agree to within the larger of two tolerances. The report gives means, but for these peaks.
   */
  private enum Figure {
    UTILIZATION_PCT(5, 0, Vendor.ToolReading::utilizationPct),
    MEMORY_PEAK_BYTES(64 << 20, 0.02, Vendor.ToolReading::memoryUsedBytes),
    POWER_MEAN_WATTS(10, 0.05, Vendor.ToolReading::powerWatts),
    TEMPERATURE_PEAK_CELSIUS(3, 0, Vendor.ToolReading::temperatureCelsius);

    private final double tolerance;
    private final double toleratedShare;

    @SuppressWarnings("ImmutableEnumChecker") // Each is an accessor.
    private final Function<Vendor.ToolReading, @Nullable Double> ofTool;

    Figure(
        double tolerance,
        double toleratedShare,
        Function<Vendor.ToolReading, @Nullable Double> ofTool) {
      this.tolerance = tolerance;
      this.toleratedShare = toleratedShare;
      this.ofTool = ofTool;
    }
  }

  /** It goes the way of a job's figures, through the probe, the sampler and the sum. */
  public static List<ToolComparison> make(Config config) throws InterruptedException {
    List<GpuIdentity> gpus;
    List<Vendor.ToolReading> looks = new ArrayList<>();
    JobReport report;
    try (Recording recording = Recording.start(config, (all, _) -> all)) {
      gpus = recording.gpus();
      Log.say("comparing for " + SPAN_MS / 1000 + " s");
      for (long endMs = Clocks.SYSTEM.monotonicMs() + SPAN_MS;
          Clocks.SYSTEM.monotonicMs() < endMs;
          Thread.sleep(REST_MS)) {
        Vendors.of(gpus).keySet().forEach(vendor -> looks.addAll(vendor.askTool()));
      }
      report = recording.finish("", JobState.COMPLETED).report();
    }
    List<ToolComparison> comparisons = new ArrayList<>();
    for (String card : gpus.stream().map(gpu -> gpu.gpu().card()).distinct().toList()) {
      List<GpuIdentity> parts = gpus.stream().filter(gpu -> gpu.gpu().card().equals(card)).toList();
      List<GpuReport> ours =
          parts.stream().map(part -> report.gpus().get(gpus.indexOf(part))).toList();
      List<Vendor.ToolReading> theirs =
          looks.stream()
              .filter(look -> parts.stream().anyMatch(part -> part.answersTo(look.name())))
              .toList();
      if (theirs.isEmpty()) {
        throw new Failure(
            "the vendor's tool does not list "
                + card
                + "; check that it is of the driver's release");
      }
      for (Figure figure : Figure.values()) {
        comparisons.add(compare(card, figure, ofCard(figure, ours), theirs));
      }
    }
    return comparisons;
  }

  public boolean passes() {
    return !verdict.equals("differs") && !verdict.equals("missed");
  }

  private static ToolComparison compare(
      String card, Figure figure, @Nullable Double ours, List<Vendor.ToolReading> looks) {
    DoubleSummaryStatistics theirs =
        looks.stream()
            .flatMap(look -> Stream.ofNullable(figure.ofTool.apply(look)))
            .mapToDouble(Double::doubleValue)
            .summaryStatistics();
    double value = figure.name().contains("PEAK") ? theirs.getMax() : theirs.getAverage();
    double slack = Math.max(figure.tolerance, figure.toleratedShare * value);
    String verdict;
    if (theirs.getCount() == 0) {
      verdict = "unknown";
    } else if (ours == null) {
      verdict = "missed";
    } else if (Math.abs(ours - value) <= slack) {
      verdict = "agrees";
    } else {
      verdict = ours >= theirs.getMin() && ours <= theirs.getMax() ? "unsteady" : "differs";
    }
    return new ToolComparison(
        card,
        figure.name().toLowerCase(Locale.ROOT),
        ours,
        theirs.getCount() == 0 ? null : value,
        looks.getFirst().tool(),
        verdict);
  }

  /** The tools show whole cards, so slices are put together again. */
  private static @Nullable Double ofCard(Figure figure, List<GpuReport> parts) {
    double shares = parts.stream().mapToDouble(GpuReport::share).sum();
    double sum = 0;
    for (GpuReport part : parts) {
      Number value =
          switch (figure) {
            case UTILIZATION_PCT -> part.utilizationPct();
            case MEMORY_PEAK_BYTES -> part.memoryPeakBytes();
            case POWER_MEAN_WATTS -> part.powerMeanWatts();
            case TEMPERATURE_PEAK_CELSIUS -> part.temperaturePeakCelsius();
          };
      if (value == null) {
        return null;
      }
      sum =
          switch (figure) {
            case UTILIZATION_PCT -> sum + value.doubleValue() * part.share();
            case MEMORY_PEAK_BYTES -> sum + value.doubleValue();
            case POWER_MEAN_WATTS -> sum + value.doubleValue() / shares;
            case TEMPERATURE_PEAK_CELSIUS -> Math.max(sum, value.doubleValue());
          };
    }
    return sum;
  }
}
