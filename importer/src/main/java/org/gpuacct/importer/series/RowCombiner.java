package org.gpuacct.importer.series;

import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;

/**
 * Adds a GPU's rows to its track, several as one while they come at a steady pace. None of their
 * steps can then be a gap, which otherwise takes all of a log to tell.
 */
public final class RowCombiner {
  private static final int STEADY_STEPS = 32;

  private final SortedRows track;
  private final RowsToSample bundles;
  private final Row bundle = new Row();
  private long lastMs;
  private long line;
  private long paceMs;
  private long steadySteps;
  private long rows;

  public RowCombiner(SortedRows track) {
    this.track = track;
    bundles = new RowsToSample(new RowsToSample.Grain(Long.MAX_VALUE, 1), this::keep);
  }

  public void add(Row row, long mostRows) {
    long stepMs = row.atMs() - lastMs;
    lastMs = row.atMs();
    if (stepMs <= 0
        || stepMs > RowSpans.LONGEST_STEP_MS
        || 4 * Math.abs(stepMs - paceMs) > paceMs) {
      finish();
      paceMs = stepMs;
      steadySteps = 0;
    }
    if (++steadySteps <= STEADY_STEPS || mostRows < 2) {
      track.add(row);
    } else {
      line = row.get(Row.LINE);
      bundles.add(row, stepMs);
      if (++rows >= mostRows) {
        finish();
      }
    }
  }

  public void finish() {
    if (rows > 0) {
      bundles.finish();
      rows = 0;
    }
  }

  private void keep(Sample sample) {
    for (Metric metric : Metric.ALL) {
      bundle.set(Row.slot(metric), sample.has(metric) ? sample.getOrZero(metric) : Row.UNKNOWN);
    }
    bundle.set(Row.AT_MS, sample.endMs());
    bundle.set(Row.LINE, line);
    bundle.set(Row.SPAN_MS, sample.durationMs());
    bundle.set(Row.MEASURED_MS, sample.measuredMs());
    bundle.set(Row.BUNDLED, Math.max(1, Math.round((double) sample.durationMs() / paceMs)));
    track.add(bundle);
  }
}
