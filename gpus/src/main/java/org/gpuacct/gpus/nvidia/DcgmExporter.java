package org.gpuacct.gpus.nvidia;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * The site's dcgm-exporter, for the slices of cards without GPM. A thread of its own asks it, and
 * only once a slice needs it.
 */
final class DcgmExporter {
  private static final long EVERY_MS = 5_000;
  private static final long FRESH_MS = 3 * EVERY_MS;
  private static final int TIME_LIMIT_MS = 4_000;
  private static final int MAX_BYTES = 8 << 20;

  private static final Map<String, Feature> METRICS =
      Map.of(
          "GR_ENGINE_ACTIVE", Feature.UTILIZATION,
          "SM_ACTIVE", Feature.SM_ACTIVITY,
          "PIPE_TENSOR_ACTIVE", Feature.TENSOR_ACTIVITY,
          "DRAM_ACTIVE", Feature.MEMORY_BANDWIDTH);
  private static final Pattern LINE =
      Pattern.compile(
          "DCGM_FI_PROF_(\\w+)\\{(.*)\\} (\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d{1,3})?)(?: \\d+)?");
  private static final Pattern CARD = Pattern.compile("(?:^|,)(?:UUID|uuid)=\"([^\"]+)\"");
  private static final Pattern INSTANCE = Pattern.compile("(?:^|,)GPU_I_ID=\"(\\d+)\"");

  /** The ratios by metric, card and instance, or why there are none. */
  private record Scrape(long atMs, Map<String, Double> ratios, @Nullable String fault) {}

  private final String url;
  private final Clocks clocks;
  private final AtomicBoolean isStarted = new AtomicBoolean();
  private volatile Scrape latest;

  DcgmExporter(String url, Clocks clocks) {
    this.url = url;
    this.clocks = clocks;
    latest = new Scrape(clocks.monotonicMs(), Map.of(), "it has not answered yet");
  }

  /** Its latest values stand for the time since the last look. */
  void read(Reading slice, long sinceMs, String cardUuid, long instanceId) {
    if (!isStarted.getAndSet(true)) {
      new Worker("dcgm-exporter", this::scrape).start();
    }
    Scrape scrape = latest;
    String fault = slice.atMs() - scrape.atMs() > FRESH_MS ? "it does not answer" : scrape.fault();
    METRICS.forEach(
        (metric, feature) -> {
          Double ratio = scrape.ratios().get(metric + cardUuid + " " + instanceId);
          if (fault == null && ratio != null) {
            slice.addWindows(
                feature,
                Window.between(
                    Math.max(sinceMs, slice.atMs() - FRESH_MS), slice.atMs(), 100 * ratio));
          } else {
            slice.miss(
                feature,
                "the dcgm-exporter at "
                    + url
                    + (fault == null
                        ? " has no DCGM_FI_PROF_" + metric + " for it"
                        : " cannot be read (" + fault + ")"));
          }
        });
  }

  private long scrape() {
    try {
      URLConnection connection = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
      connection.setConnectTimeout(TIME_LIMIT_MS);
      connection.setReadTimeout(TIME_LIMIT_MS);
      try (InputStream in = connection.getInputStream()) {
        latest =
            new Scrape(
                clocks.monotonicMs(), parse(new String(in.readNBytes(MAX_BYTES), UTF_8)), null);
      }
    } catch (IOException | IllegalArgumentException e) {
      latest = new Scrape(clocks.monotonicMs(), Map.of(), Failure.reason(e));
    }
    return EVERY_MS;
  }

  /** A last line with no end was cut off, perhaps inside its value. */
  private static Map<String, Double> parse(String text) {
    Map<String, Double> ratios = new HashMap<>();
    for (String row : text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
      Matcher line = LINE.matcher(row);
      if (line.matches()) {
        Matcher card = CARD.matcher(line.group(2));
        Matcher instance = INSTANCE.matcher(line.group(2));
        if (card.find() && instance.find()) {
          ratios.put(
              line.group(1) + card.group(1) + " " + instance.group(1),
              Double.valueOf(line.group(3)));
        }
      }
    }
    return ratios;
  }
}
