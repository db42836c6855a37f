package org.gpuacct.importer.log;

import java.util.HashMap;
import java.util.Map;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.RowCombiner;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.model.Metric;

/** Passes a log's rows on to their GPUs' tracks, and merges those of a long log as they come. */
final class RowCollector {
  /** No spreadsheet holds more, so a longer log is all but sure to be in its first order. */
  private static final long UNBUNDLED_ROWS = 1 << 20;

  private static final int UTILIZATION = Row.slot(Metric.UTILIZATION_PERMILLE);

  private final Map<SortedRows, RowCombiner> byTrack = new HashMap<>();
  private final boolean mayBundle;
  private long rows;
  private long mostPermille;
  private boolean hasFractions;

  RowCollector(boolean mayBundle) {
    this.mayBundle = mayBundle;
  }

  void add(SortedRows track, Row row) {
    byTrack
        .computeIfAbsent(track, RowCombiner::new)
        .add(row, mayBundle && ++rows > UNBUNDLED_ROWS ? 4 * rows / LogJobs.MOST_SAMPLES : 1);
    if (mostPermille <= 10) {
      mostPermille = Math.max(mostPermille, row.get(UTILIZATION));
      hasFractions |= row.get(UTILIZATION) > 0 && row.get(UTILIZATION) < 10;
    }
  }

  void finish() {
    byTrack.values().forEach(RowCombiner::finish);
  }

  /** Whether its utilizations would fit shares of 1 as well as percents. */
  boolean mayHaveRatios() {
    return hasFractions && mostPermille <= 10;
  }
}
