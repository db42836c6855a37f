package org.gpuacct.reports;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.reports.output.FiguresOf;
import org.jspecify.annotations.Nullable;

/**
 * A job's GPUs over time, in steps of one length. The first starts at {@code sinceMs}.
 *
 * @param raw whether a step is as short as the nodes' interval, so that no shorter one would show
 *     more
 * @param gpus in the order of the job object's
 */
public record JobSeries(long sinceMs, long stepMs, int steps, boolean raw, List<Curves> gpus) {
  /** Each step's mean, and for the memory its peak; null where nothing was measured. */
  public record Curves(
      String node,
      @Nullable Integer index,
      @Nullable Integer slice,
      @Nullable String uuid,
      @JsonAnyGetter @FiguresOf(Display.Place.LIVE) Map<String, List<@Nullable Number>> figures) {
    public List<@Nullable Number> of(Figure figure) {
      return requireNonNull(figures.get(figure.field(Display.Place.LIVE)));
    }
  }
}
