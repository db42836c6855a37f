package org.gpuacct.reports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.output.FiguresOf;
import org.gpuacct.reports.output.InOneCell;
import org.jspecify.annotations.Nullable;

/**
 * The job object. Its components, in snake case, are the JSON fields of docs/reference/fields.md.
 */
public record JobReport(
    String job,
    int attempt,
    @Nullable String name,
    @Nullable String user,
    @Nullable String account,
    @Nullable String partition,
    @Nullable String cluster,
    String state,
    Instant start,
    @Nullable Instant end,
    double elapsedSeconds,
    int gpuCount,
    @Nullable Double gpuSeconds,
    @Nullable Double busyGpuSeconds,
    @Nullable Double idleGpuSeconds,
    @Nullable Double utilizationPct,
    double measuredPct,
    @JsonAnyGetter @JsonAnySetter @FiguresOf(Display.Place.JOB)
        Map<String, @Nullable Object> figures,
    @Nullable Long memoryPeakBytes,
    @Nullable Double energyJoules,
    double energyMeasuredPct,
    boolean energyEstimated,
    long droppedReadings,
    double othersGpuSeconds,
    boolean shared,
    boolean simulated,
    boolean imported,
    @Nullable Long recordId,
    @Nullable Double stalledGpuSeconds,
    @Nullable Double suspendedGpuSeconds,
    @Nullable String arrayId,
    @Nullable Long arrayTask,
    @Nullable String model,
    @InOneCell List<String> nodes,
    @Nullable Instant submit,
    @Nullable Integer exitCode,
    @InOneCell @Nullable List<String> findingKinds,
    List<GpuReport> gpus,
    List<FaultReport> faults,
    List<Gap> unmeasured,
    @Nullable List<HostReport> hosts,
    @Nullable List<Finding> findings,
    @Nullable List<PolicyEvent> policy,
    @Nullable List<PhaseReport> phases) {
  public JobReport {
    figures = FigureValues.known(Display.Place.JOB, figures);
  }

  /** Adds up a job. Its unseen GPUs, of which no node told, count as held and unmeasured. */
  public static JobReport of(JobHeading heading, List<HeldGpu> gpus, int unseenGpuCount) {
    long elapsedMs = Math.max(0, heading.untilMs() - heading.startMs());
    return of(
        heading, gpus, Summary.NONE.plusUnseen(unseenGpuCount, elapsedMs), 0, List.of(), List.of());
  }

  /**
   * The same, with the time that others spent on its GPUs, the faults that hit them, and why some
   * were not measured.
   *
   * @param rest the GPUs that have no row of their own
   */
  public static JobReport of(
      JobHeading heading,
      List<HeldGpu> gpus,
      Summary rest,
      long othersMs,
      List<FaultReport> faults,
      List<Gap> unmeasured) {
    long elapsedMs = Math.max(0, heading.untilMs() - heading.startMs());
    Summary summary = HeldGpu.sum(gpus).plus(rest);
    long heldMs = summary.heldMs();
    Usage usage = summary.usage();
    Long submitMs = heading.submission().submitMs();
    boolean hasUnknownShare =
        heading.isImported() && heldMs == 0 && elapsedMs > 0 && usage.suspendedMs() == 0;
    return new JobReport(
        heading.job(),
        heading.attempt(),
        heading.name(),
        heading.user(),
        heading.account(),
        heading.partition(),
        heading.cluster(),
        heading.state().word(),
        Units.toSecond(heading.startMs()),
        heading.isFinal() ? Units.toSecond(heading.untilMs()) : null,
        elapsedMs / 1e3,
        summary.gpuCount(),
        hasUnknownShare ? null : Double.valueOf(heldMs / 1e3),
        Rounding.rounded(usage.busySeconds()),
        Rounding.rounded(usage.idleSeconds()),
        Rounding.rounded(usage.utilizationPct()),
        summary.measuredPct(),
        FigureValues.of(Display.Place.JOB, usage),
        usage.memoryPeakBytes(),
        usage.energyJoules(),
        Rounding.percent(usage.energyMeasuredMs(), heldMs),
        Math.min(usage.knownMs(Metric.ENERGY_ESTIMATED), usage.energyMeasuredMs()) > 0,
        usage.sum(Metric.DROPPED_READINGS),
        Math.min(othersMs, heldMs) / 1e3,
        gpus.stream().anyMatch(gpu -> gpu.part().isShared()),
        gpus.stream()
            .anyMatch(
                gpu -> gpu.uuid() != null && gpu.uuid().startsWith(Gpu.SIMULATED_UUID_PREFIX)),
        heading.isImported(),
        heading.recordId(),
        Rounding.rounded(usage.stalledSeconds()),
        heading.isSuspensionKnown() || usage.suspendedMs() > 0
            ? Double.valueOf(usage.suspendedMs() / 1e3)
            : null,
        heading.submission().parent(),
        heading.arrayTask(),
        model(gpus),
        gpus.stream().flatMap(gpu -> Stream.ofNullable(gpu.node())).distinct().toList(),
        submitMs == null ? null : Units.toSecond(submitMs),
        heading.submission().exitCode(),
        null,
        gpus.stream().map(GpuReport::of).toList(),
        faults,
        unmeasured,
        null,
        null,
        null,
        null);
  }

  private static @Nullable String model(List<HeldGpu> gpus) {
    List<String> models =
        gpus.stream().flatMap(gpu -> Stream.ofNullable(gpu.model())).distinct().toList();
    return models.isEmpty() ? null : String.join(", ", models);
  }

  /** Adds what is worked out for one job, and not for a list of them. */
  public JobReport reviewed(List<HostReport> used, List<Finding> found, List<PolicyEvent> events) {
    return with(
        stalledGpuSeconds, found.stream().map(Finding::kind).toList(), used, found, events, phases);
  }

  public JobReport withPhases(List<PhaseReport> timed) {
    return with(stalledGpuSeconds, findingKinds, hosts, findings, policy, timed);
  }

  /** As a list has it, which keeps only the kinds of its findings. */
  public JobReport listed() {
    return with(stalledGpuSeconds, findingKinds, null, null, null, null);
  }

  public JobReport withStalled(double gpuSeconds) {
    return with(
        busyGpuSeconds == null ? null : Math.min(gpuSeconds, busyGpuSeconds),
        findingKinds,
        hosts,
        findings,
        policy,
        phases);
  }

  private JobReport with(
      @Nullable Double stalledSeconds,
      @Nullable List<String> kinds,
      @Nullable List<HostReport> used,
      @Nullable List<Finding> found,
      @Nullable List<PolicyEvent> events,
      @Nullable List<PhaseReport> timed) {
    return new JobReport(
        job,
        attempt,
        name,
        user,
        account,
        partition,
        cluster,
        state,
        start,
        end,
        elapsedSeconds,
        gpuCount,
        gpuSeconds,
        busyGpuSeconds,
        idleGpuSeconds,
        utilizationPct,
        measuredPct,
        figures,
        memoryPeakBytes,
        energyJoules,
        energyMeasuredPct,
        energyEstimated,
        droppedReadings,
        othersGpuSeconds,
        shared,
        simulated,
        imported,
        recordId,
        stalledSeconds,
        suspendedGpuSeconds,
        arrayId,
        arrayTask,
        model,
        nodes,
        submit,
        exitCode,
        kinds,
        gpus,
        faults,
        unmeasured,
        used,
        found,
        events,
        timed);
  }

  /** The time that counts in sums. */
  public double countedGpuSeconds() {
    return requireNonNullElse(gpuSeconds, 0.0);
  }

  /** What the GPUs that it holds are doing now. */
  public Stream<Live> lives() {
    return gpus.stream().flatMap(gpu -> Stream.ofNullable(gpu.live()));
  }

  public @Nullable Double utilizationNow() {
    DoubleSummaryStatistics known =
        lives()
            .flatMap(live -> Stream.ofNullable(live.utilizationPct()))
            .mapToDouble(Double::doubleValue)
            .summaryStatistics();
    return known.getCount() == 0 ? null : known.getAverage();
  }

  public @Nullable Number get(Figure figure) {
    return (Number) figures.get(figure.field(Display.Place.JOB));
  }

  public @Nullable Double smActivityPct() {
    return FigureValues.real(get(Metric.SM_PERMILLE.figure()));
  }

  public @Nullable Double tensorActivityPct() {
    return FigureValues.real(get(Metric.TENSOR_PERMILLE.figure()));
  }

  /** Those that are known, for a job that did anything. */
  public List<Figure> details() {
    return Figure.in(Display.Place.DETAIL).stream()
        .filter(figure -> get(figure) != null && requireNonNullElse(busyGpuSeconds, 1.0) > 0)
        .toList();
  }

  public boolean has(Finding.Kind kind) {
    return findingKinds != null && findingKinds.contains(kind.word());
  }
}
