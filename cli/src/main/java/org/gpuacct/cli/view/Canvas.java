package org.gpuacct.cli.view;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.RunningSum;
import org.jspecify.annotations.Nullable;

/** How wide a line may be, and what can be drawn in it. */
public record Canvas(int width, boolean colour, boolean unicode) {
  static final String BOLD = "1";
  static final String RED = "31";
  static final String GREEN = "32";
  static final String YELLOW = "33";
  static final String MAGENTA = "35";

  public static Canvas of(Terminal terminal) {
    return new Canvas(terminal.lineLimit(), terminal.hasColour(), terminal.hasUnicode());
  }

  String paint(String code, String text) {
    return colour && !code.isEmpty() ? "\033[" + code + "m" + text + "\033[0m" : text;
  }

  /** A character for so many steps. An idle one is a stroke, and an unmeasured one a gap. */
  String sparkline(List<@Nullable Double> percents, int stepsPerCell) {
    String levels = unicode ? "▁▂▃▄▅▆▇█" : ".:-=+*%#";
    StringBuilder line = new StringBuilder();
    for (int from = 0; from < percents.size(); from += stepsPerCell) {
      DoubleSummaryStatistics known = new DoubleSummaryStatistics();
      for (Double pct : percents.subList(from, Math.min(percents.size(), from + stepsPerCell))) {
        if (pct != null) {
          known.accept(pct);
        }
      }
      double mean = known.getAverage();
      line.append(
          known.getCount() == 0
              ? ' '
              : mean < RunningSum.IDLE_BELOW_PCT
                  ? '_'
                  : levels.charAt(Math.min(7, (int) (mean * 8 / 100))));
    }
    return line.toString();
  }
}
