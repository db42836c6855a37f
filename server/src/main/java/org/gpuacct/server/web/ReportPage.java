package org.gpuacct.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.CentreReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.jspecify.annotations.Nullable;

/** One period, to be printed or handed on. It needs no script. */
public record ReportPage(CentreReport report) implements Page {
  private static final int MOST_BARS = 12;

  /** A bar of a chart, whose layers lie on each other, the longest first. */
  public record Bar(String label, List<Layer> layers, String figure) {}

  /** Its style is a class of page.css, and its length is in percent of the chart's. */
  public record Layer(String style, double pct) {}

  /** With its styles inside. */
  public static String asFile(CentreReport report) {
    StringOutput html = new StringOutput();
    TemplateEngine.createPrecompiled(ContentType.Html)
        .render(
            "reportFile.jte",
            Map.of(
                "page", new ReportPage(report), "css", new String(Assets.read("page.css"), UTF_8)),
            html);
    return html.toString();
  }

  @Override
  public String template() {
    return "report.jte";
  }

  public String title() {
    UsageReport usage = report.months();
    return "GPU report" + (usage.period() == null ? "" : " for " + usage.period());
  }

  public List<Bar> steps() {
    List<UsageReport.Step> known =
        report.months().steps().stream().filter(step -> step.gpuSeconds() != null).toList();
    double most = most(known.stream().map(UsageReport.Step::gpuSeconds));
    return known.stream()
        .map(
            step ->
                new Bar(
                    step.name(),
                    layer(step.name().toLowerCase(Locale.ROOT), step.gpuSeconds(), most).toList(),
                    PageText.hours(step.gpuSeconds())))
        .toList();
  }

  /** Of a report by one thing. */
  public static List<Bar> bars(UsageReport usage) {
    Group.By by = Group.By.valueOf(usage.by().getFirst().toUpperCase(Locale.ROOT));
    double most =
        most(
            Stream.concat(
                usage.rows().stream().map(UsageReport.Row::installedGpuSeconds),
                usage.rows().stream().map(UsageReport.Row::heldGpuSeconds)));
    return usage.rows().stream()
        .limit(by.isTime() ? Long.MAX_VALUE : MOST_BARS)
        .map(
            row ->
                new Bar(
                    Units.text(row.group().label(by)),
                    Stream.of(
                            layer("installed", row.installedGpuSeconds(), most),
                            layer("available", row.availableGpuSeconds(), most),
                            layer("held", row.heldGpuSeconds(), most),
                            layer("measured", row.measuredGpuSeconds(), most),
                            layer("busy", row.busyGpuSeconds(), most))
                        .flatMap(layers -> layers)
                        .toList(),
                    PageText.hours(row.heldGpuSeconds())))
        .toList();
  }

  public List<Bar> waits() {
    List<WaitsReport.Row> rows =
        report.waits().rows().stream().filter(row -> row.medianSeconds() != null).toList();
    double most = most(rows.stream().map(WaitsReport.Row::p90Seconds));
    return rows.stream()
        .map(
            row ->
                new Bar(
                    Units.text(row.partition()),
                    Stream.concat(
                            layer("available", row.p90Seconds(), most),
                            layer("busy", row.medianSeconds(), most))
                        .toList(),
                    Units.span(Objects.requireNonNull(row.medianSeconds()))))
        .toList();
  }

  private static double most(Stream<@Nullable Double> values) {
    return values.mapToDouble(value -> Objects.requireNonNullElse(value, 0.0)).max().orElse(0);
  }

  private static Stream<Layer> layer(String style, @Nullable Double value, double most) {
    return value == null || most == 0
        ? Stream.empty()
        : Stream.of(new Layer(style, Math.round(10_000 * value / most) / 100.0));
  }
}
