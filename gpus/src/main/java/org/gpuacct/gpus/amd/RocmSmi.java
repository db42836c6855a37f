package org.gpuacct.gpus.amd;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** AMD's own tool, whose keys change from release to release. */
final class RocmSmi {
  private static final String TOOL = "rocm-smi";

  private static final String BUS = "PCI Bus";

  private RocmSmi() {}

  static List<Vendor.ToolReading> ask() {
    String program =
        Programs.find(TOOL).isPresent() || !new File("/opt/rocm/bin", TOOL).exists()
            ? TOOL
            : "/opt/rocm/bin/" + TOOL;
    String output =
        Programs.SYSTEM
            .run(
                List.of(
                    program,
                    "--showbus",
                    "--showuse",
                    "--showpower",
                    "--showtemp",
                    "--showmeminfo",
                    "vram",
                    "--json"),
                _ -> {})
            .outOrFail();
    try {
      // It prints its warnings ahead of the JSON.
      List<JsonNode> cards =
          JsonMapper.shared()
              .readTree(output.substring(Math.max(0, output.indexOf('{'))))
              .valueStream()
              .filter(card -> card.has(BUS))
              .sorted(Comparator.comparing(card -> card.path(BUS).asString("")))
              .toList();
      return IntStream.range(0, cards.size())
          .mapToObj(
              i ->
                  new Vendor.ToolReading(
                      TOOL,
                      cards.get(i).path(BUS).asString(""),
                      figure(cards.get(i), "GPU use (%)"),
                      figure(cards.get(i), "VRAM Total Used Memory (B)"),
                      watts(cards, i),
                      figure(
                          cards.get(i),
                          "Temperature (Sensor edge) (C)",
                          "Temperature (Sensor junction) (C)")))
          .toList();
    } catch (JacksonException e) {
      throw new Failure(TOOL + " --json printed something that is not JSON", e);
    }
  }

  /** Of two dies it shows the first with the power of both, and the second with none. */
  private static @Nullable Double watts(List<JsonNode> cards, int at) {
    IntFunction<Double> shown =
        i ->
            i < 0 || i >= cards.size()
                ? -1.0
                : requireNonNullElse(
                    figure(
                        cards.get(i),
                        "Average Graphics Package Power (W)",
                        "Current Socket Graphics Package Power (W)"),
                    0.0);
    double own = shown.apply(at);
    return own == 0 ? null : shown.apply(at + 1) == 0 ? own / 2 : own;
  }

  private static @Nullable Double figure(JsonNode card, String... keys) {
    return Stream.of(keys)
        .flatMap(
            key -> Stream.ofNullable(Vendor.ToolReading.figure(card.path(key).asString(""), 1)))
        .findFirst()
        .orElse(null);
  }
}
