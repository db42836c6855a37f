package org.gpuacct.server.web;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.host.Secrets;
import org.gpuacct.server.api.Replies;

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

  private Assets() {}

  /** A browser keeps them, and asks by the tag whether an upgrade has changed them. */
  static void addTo(RoutesConfig routes) {
    for (String resource : RESOURCES) {
      byte[] content = read(resource);
      String tag = "\"" + Secrets.sha256(content).substring(0, 16) + "\"";
      String type = requireNonNull(TYPES.get(resource.substring(resource.lastIndexOf('.') + 1)));
      Replies.addGet(
          routes,
          "/assets/" + resource.substring(resource.lastIndexOf('/') + 1),
          context ->
              Replies.send(
                  context.header("ETag", tag).header("Cache-Control", "no-cache"), type, content));
    }
  }

  private static byte[] read(String resource) {
    try (InputStream in = requireNonNull(Assets.class.getResourceAsStream(resource), resource)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
