package org.gpuacct.cli.view;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.app.doctor.Check;
import org.gpuacct.app.doctor.GpuCheck;
import org.gpuacct.app.doctor.ToolComparison;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** What the doctor found. */
public record DoctorView(Format format, int width) {

  public String gpuChecks(List<GpuCheck> gpuChecks, List<Check> checks) {
    return switch (format) {
      case TABLE ->
          gpuChecks.stream().map(this::text).collect(Collectors.joining())
              + (gpuChecks.isEmpty() ? "" : "\n")
              + checks.stream()
                  .map(
                      check ->
                          paragraph(
                              "%-8s %-14s"
                                  .formatted(
                                      check.fails() ? "FAILED" : check.state(), check.name()),
                              Units.printable(check.detail())))
                  .collect(Collectors.joining());
      case JSON -> Json.write(new Findings(gpuChecks, checks));
      case CSV ->
          CsvText.of(
              Row.class,
              Stream.concat(
                      gpuChecks.stream().flatMap(DoctorView::rows),
                      checks.stream()
                          .map(
                              check ->
                                  new Row(check.name(), null, "", check.state(), check.detail())))
                  .toList());
    };
  }

  record Findings(List<GpuCheck> gpus, List<Check> checks) {}

  public String comparisons(List<ToolComparison> comparisons) {
    return switch (format) {
      case TABLE ->
          new Table<ToolComparison>()
                  .text("GPU", ToolComparison::gpu)
                  .text("FIGURE", one -> one.figure().split("_", 2)[0])
                  .figure("GPUACCT", one -> shown(one, one.gpuacct()))
                  .figure("TOOL", one -> shown(one, one.tool()))
                  .text("OF", ToolComparison::toolName)
                  .text("VERDICT", ToolComparison::verdict)
                  .render(comparisons)
              + note(
                  comparisons,
                  "unsteady",
                  "Unsteady: the load changed between the tool's looks. Try again under a steady one.")
              + note(
                  comparisons,
                  "missed",
                  "Missed: only the tool has that figure. `gpuacct doctor` says why.")
              + note(
                  comparisons,
                  "differs",
                  "Differs: if it does again under a steady load, please report it with this table.");
      case JSON -> Json.write(Map.of("comparisons", comparisons));
      case CSV -> CsvText.of(ToolComparison.class, comparisons);
    };
  }

  /** A line of the CSV. */
  record Row(
      String name, @Nullable String uuid, String feature, String state, @Nullable String reason) {}

  private static Stream<Row> rows(GpuCheck gpu) {
    return gpu.reason() != null
        ? Stream.of(new Row(gpu.name(), null, "", gpu.state(), gpu.reason()))
        : Stream.concat(
            gpu.readable().stream()
                .map(feature -> new Row(gpu.name(), gpu.uuid(), feature, "ok", null)),
            gpu.missing().entrySet().stream()
                .map(
                    gap ->
                        new Row(gpu.name(), gpu.uuid(), gap.getKey(), "missing", gap.getValue())));
  }

  private String text(GpuCheck gpu) {
    if (gpu.reason() != null) {
      return paragraph("", gpu.name() + (gpu.fails() ? " FAILS: " : ": ") + gpu.reason());
    }
    Map<String, List<String>> byReason = new LinkedHashMap<>();
    gpu.missing()
        .forEach(
            (feature, why) -> byReason.computeIfAbsent(why, _ -> new ArrayList<>()).add(feature));
    StringBuilder text = new StringBuilder(paragraph("", gpu.name() + ": " + gpu.model()));
    text.append(
        paragraph(
            "  is       ",
            gpu.uuid() + (gpu.deviceFile() == null ? "" : " at " + gpu.deviceFile())));
    text.append(paragraph("  gives    ", words(gpu.readable())));
    byReason.forEach(
        (why, features) -> text.append(paragraph("  lacks    ", words(features) + ": " + why)));
    return text + "\n";
  }

  private static String words(List<String> features) {
    return String.join(", ", features)
        .replace('_', ' ')
        .replace("sm ", "SM ")
        .replace("ecc ", "ECC ")
        .replace("xid ", "Xid ");
  }

  private String paragraph(String lead, String text) {
    return Units.wrapped(lead, text, JobView.textWidth(width));
  }

  private static String shown(ToolComparison one, @Nullable Double value) {
    Long whole = value == null ? null : Math.round(value);
    return switch (one.figure().split("_", 2)[0]) {
      case "utilization" -> Units.percent(value);
      case "memory" -> Units.bytes(whole);
      case "power" -> Units.watts(value);
      default -> Units.celsius(whole);
    };
  }

  private String note(List<ToolComparison> comparisons, String verdict, String text) {
    return comparisons.stream().anyMatch(one -> one.verdict().equals(verdict))
        ? "\n" + paragraph("", text)
        : "";
  }
}
