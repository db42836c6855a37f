package org.gpuacct.server.web;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.gpuacct.reports.FaultReport;
import org.jspecify.annotations.Nullable;

/**
 * One fault, with all the GPUs of its node that had it at the same time.
 *
 * @param goesOn whether it is still being reported
 */
public record FaultLine(
    FaultReport fault,
    @Nullable String cluster,
    List<String> gpus,
    List<String> jobs,
    boolean goesOn) {
  /** A lasting fault is lengthened with each sample. */
  private static final long STILL_MS = 90_000;

  /**
   * Those of the hardware come first, so that no pause or throttling pushes one out of a short
   * list.
   */
  static List<FaultLine> of(List<FaultReport.Hit> newestFirst, long nowMs) {
    return newestFirst.stream()
        .collect(
            Collectors.groupingBy(
                hit ->
                    Arrays.<@Nullable Object>asList(
                        hit.cluster(), hit.fault().node(), hit.fault().time(), hit.fault().text()),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .map(alike -> line(alike, nowMs))
        .sorted(
            Comparator.comparing(
                line ->
                    !line.fault.hardware()
                        || line.fault.kind().equals(GpuFault.Kind.THROTTLED.word())))
        .toList();
  }

  public boolean hasLasted() {
    return fault.until().isAfter(fault.time());
  }

  private static FaultLine line(List<FaultReport.Hit> alike, long nowMs) {
    FaultReport longest =
        alike.stream()
            .map(FaultReport.Hit::fault)
            .max(Comparator.comparing(FaultReport::until))
            .orElseThrow();
    return new FaultLine(
        longest,
        alike.getFirst().cluster(),
        alike.stream()
            .map(FaultReport.Hit::fault)
            .filter(fault -> fault.index() != null)
            .sorted(Comparator.comparingInt(fault -> requireNonNull(fault.index())))
            .map(fault -> Units.gpu(fault.index(), fault.slice()))
            .distinct()
            .toList(),
        alike.stream().flatMap(hit -> hit.jobs().stream()).distinct().toList(),
        nowMs - longest.until().toEpochMilli() < STILL_MS);
  }
}
