package org.gpuacct.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Unit;
import org.gpuacct.reports.output.Json;
import org.gpuacct.server.api.Responses;

/** The scripts and styles, from the program's own jars. */
final class Assets {
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
  private static final List<String> RESOURCES =
      List.of(
          "page.css",
          "icon.svg",
          "page.js",
          "plot.js",
          "job.js",
          "heat.js",
          "trend.js",
          "runs.js",
          UPLOT + "uPlot.iife.min.js",
          UPLOT + "uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "css",
          "text/css; charset=utf-8",
          "js",
          "text/javascript; charset=utf-8",
          "svg",
          "image/svg+xml");

  record Charted(String field, String title, Unit.Axis axis) {}

  private Assets() {}

  /** A browser keeps them, and asks by the tag whether an upgrade has changed them. */
  static void addTo(RoutesConfig routes) {
    RESOURCES.forEach(resource -> add(routes, resource, read(resource)));
    add(
        routes,
        "figures.js",
        ("export const FIGURES = " + Json.line(chartedFigures()) + ";\n").getBytes(UTF_8));
  }

  private static List<Charted> chartedFigures() {
    return Figure.in(Display.Place.LIVE).stream()
        .map(
            figure ->
                new Charted(
                    figure.field(Display.Place.LIVE),
                    figure.display().label(),
                    figure.display().unit().axis()))
        .toList();
  }

  private static void add(RoutesConfig routes, String name, byte[] content) {
    String tag = "\"" + Secrets.sha256(content).substring(0, 16) + "\"";
    String type = requireNonNull(TYPES.get(name.substring(name.lastIndexOf('.') + 1)));
    Responses.addGet(
        routes,
        "/assets/" + name.substring(name.lastIndexOf('/') + 1),
        context ->
            Responses.send(
                context.header("ETag", tag).header("Cache-Control", "no-cache"), type, content));
  }

  static byte[] read(String resource) {
    try (InputStream in = requireNonNull(Assets.class.getResourceAsStream(resource), resource)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
