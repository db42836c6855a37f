package org.gpuacct.reports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.output.FiguresOf;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's row of a {@link JobReport}.
 *
 * @param share of its card, by which {@code gpuSeconds} counts
 * @param undividedSeconds for how long it was shared and its work could not be told by job
 * @param live null unless the job holds it now, and in a list of jobs
 */
public record GpuReport(
    @Nullable String node,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    double gpuSeconds,
    @Nullable Double utilizationPct,
    double measuredPct,
    @JsonAnyGetter @JsonAnySetter @FiguresOf(Display.Place.GPU)
        Map<String, @Nullable Object> figures,
    @Nullable Integer slice,
    double share,
    boolean shared,
    double undividedSeconds,
    @Nullable String limitation,
    @Nullable Live live) {
  public GpuReport {
    figures = FigureValues.known(Display.Place.GPU, figures);
  }

  public static GpuReport of(HeldGpu gpu) {
    Usage usage = gpu.usage();
    return new GpuReport(
        gpu.node(),
        gpu.index(),
        gpu.uuid(),
        gpu.model(),
        Usage.weighted(gpu.heldMs(), gpu.part().share()) / 1e3,
        Rounding.rounded(usage.utilizationPct()),
        Rounding.percent(usage.measuredMs(), gpu.heldMs()),
        FigureValues.of(Display.Place.GPU, usage),
        gpu.part().slice(),
        gpu.part().share(),
        gpu.part().isShared(),
        usage.knownMs(Metric.UNDIVIDED) / 1e3,
        gpu.part().limitation(),
        gpu.live());
  }

  public String label() {
    return Units.gpu(index, slice);
  }

  public @Nullable Number get(Figure figure) {
    return (Number) figures.get(figure.field(Display.Place.GPU));
  }

  public @Nullable Long memoryPeakBytes() {
    return FigureValues.whole(get(Metric.MEMORY_USED_BYTES.figure()));
  }

  public @Nullable Long memoryTotalBytes() {
    return FigureValues.whole(get(Metric.MEMORY_TOTAL_BYTES.figure()));
  }

  public @Nullable Double powerMeanWatts() {
    return FigureValues.real(get(Figure.power()));
  }

  public @Nullable Long temperaturePeakCelsius() {
    return FigureValues.whole(get(Metric.TEMPERATURE_CELSIUS.figure()));
  }

  public @Nullable Double smActivityPct() {
    return FigureValues.real(get(Metric.SM_PERMILLE.figure()));
  }

  public double throttledSeconds() {
    return requireNonNullElse(get(Metric.THROTTLED.figure()), 0).doubleValue();
  }

  public static Table<GpuReport> table() {
    Table<GpuReport> table =
        new Table<GpuReport>()
            .text("NODE", GpuReport::node)
            .ifAny(gpu -> gpu.node != null)
            .figure("GPU", GpuReport::label)
            .figure("SHARE", gpu -> Units.amount(gpu.share, 1, 2))
            .ifAny(gpu -> gpu.share < 1)
            .figure("UTIL", gpu -> Units.percent(gpu.utilizationPct));
    List<Figure> rare = Figure.in(Display.Place.JOB);
    Stream.concat(rare.stream(), Figure.in(Display.Place.GPU).stream())
        .distinct()
        .filter(figure -> !figure.display().heading().isEmpty())
        .forEach(
            figure ->
                table
                    .figure(
                        figure.display().heading(),
                        gpu -> figure.display().unit().text(gpu.get(figure)))
                    .ifAny(gpu -> !rare.contains(figure) || gpu.get(figure) != null));
    return table
        .figure("MEASURED", gpu -> Units.percent(gpu.measuredPct))
        .text("MODEL", GpuReport::model)
        .ifAny(gpu -> gpu.model != null);
  }
}
