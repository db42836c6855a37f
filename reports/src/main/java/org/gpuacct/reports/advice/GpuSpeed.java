package org.gpuacct.reports.advice;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import org.gpuacct.model.SchedulerSyntax;

/**
 * How fast a kind of GPU is beside a whole card of another, for the work that suits it least and
 * most.
 */
record GpuSpeed(double least, double most) {
  /**
   * From the vendor's data sheet: TFLOPS of dense FP16 on the tensor cores and of FP32, and GB/s of
   * memory.
   */
  private record Model(Pattern name, double tensor, double single, double bandwidth) {
    Model(String name, double tensor, double single, double bandwidth) {
      this(
          Pattern.compile("(?i)(?<![a-z0-9])(" + name + ")(?![a-z0-9])"),
          tensor,
          single,
          bandwidth);
    }
  }

  /** The first that fits counts. An MI250X is two GPUs, of which this is one. */
  private static final List<Model> MODELS =
      List.of(
          new Model("v100s?", 125, 15.7, 900),
          new Model("t4", 65, 8.1, 320),
          new Model("a10", 125, 31.2, 600),
          new Model("a30", 165, 10.3, 933),
          new Model("a40", 150, 37.4, 696),
          new Model("a6000", 155, 38.7, 768),
          new Model("a100.(sxm4|pcie).40gb", 312, 19.5, 1555),
          new Model("a100", 312, 19.5, 2039),
          new Model("l4", 121, 30.3, 300),
          new Model("l40", 181, 90.5, 864),
          new Model("l40s", 362, 91.6, 864),
          new Model("h100.pcie", 756, 51, 2000),
          new Model("h100.nvl", 835, 60, 3900),
          new Model("h100", 989, 67, 3350),
          new Model("h200", 989, 67, 4800),
          new Model("gh200", 989, 67, 4000),
          new Model("b200", 2250, 75, 8000),
          new Model("mi210", 181, 22.6, 1638),
          new Model("mi250x", 191, 23.9, 1638),
          new Model("mi300x", 1307, 163, 5300));

  private static final Pattern CAN_BE_SLICED = Pattern.compile("(?i).*(a30|[ahb][12]00).*");

  /**
   * Empty where a model is unknown. A slice that names none is taken to be one of the job's own, if
   * that has any.
   */
  static Optional<GpuSpeed> of(SchedulerSyntax.GpuType type, String model) {
    String words = type.name() + " " + type.request();

    Model theirs = model(type.name()).or(() -> model(words)).orElse(null);
    Model own = model(model).orElse(null);
    double parts = (theirs == null ? model : words).matches("(?i).*a30.*") ? 4 : 7;
    double share =
        type.profile().map(profile -> Character.digit(profile.charAt(0), 10) / parts).orElse(1.0);
    if (type.name().equals(model)
        || (type.isSlice()
            && theirs == null
            && (own == null || CAN_BE_SLICED.matcher(model).matches()))) {
      return Optional.of(new GpuSpeed(share, share));
    }
    if (theirs == null || own == null) {
      return Optional.empty();
    }
    DoubleSummaryStatistics ratios =
        DoubleStream.of(
                theirs.tensor / own.tensor,
                theirs.single / own.single,
                theirs.bandwidth / own.bandwidth)
            .summaryStatistics();
    return Optional.of(new GpuSpeed(share * ratios.getMin(), share * ratios.getMax()));
  }

  private static Optional<Model> model(String words) {
    return MODELS.stream().filter(model -> model.name.matcher(words).find()).findFirst();
  }
}
