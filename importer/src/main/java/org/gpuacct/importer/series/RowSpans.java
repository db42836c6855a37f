package org.gpuacct.importer.series;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.gpuacct.model.Sample;
import org.jspecify.annotations.Nullable;

/**
 * Turns one GPU's rows into samples. Each row stands for the time since the last, unless that is a
 * gap.
 */
public final class RowSpans {
  /** A step is a gap if it is this many times the usual one, and at least this long. */
  private static final long GAP_STEPS = 5;

  private static final long SHORTEST_GAP_MS = 10_000;

  /** A reading says nothing of more than this, however seldom they come. */
  static final long LONGEST_STEP_MS = 3_600_000;

  /** The usual step is the median of so many, since a log's pace may change. */
  private static final int BLOCK_ROWS = 1_024;

  private static final int FEWEST_STEPS = 32;
  private static final int STEPS_OF_A_PACE = 8;

  private final RowsToSample samples;
  private final List<Row> block = new ArrayList<>();
  private final Row previous = new Row();
  private int blockSize;
  private long rows;
  private long usualMs;
  private long clashes;
  private long firstClashLine;
  private long overlaps;
  private long firstOverlapLine;

  private RowSpans(RowsToSample samples) {
    this.samples = samples;
  }

  /**
   * Hands over samples that are no finer than a grain, in order of time. The result tells what the
   * rows' times were like.
   */
  public static RowSpans run(SortedRows track, RowsToSample.Grain grain, Consumer<Sample> reader) {
    RowSpans spanning = new RowSpans(new RowsToSample(grain, reader));
    spanning.read(track.inOrder());
    return spanning;
  }

  private void read(Supplier<@Nullable Row> source) {
    for (Row row = source.get(); row != null; row = source.get()) {
      if (blockSize == block.size()) {
        block.add(new Row());
      }
      block.get(blockSize++).copyFrom(row);
      if (blockSize == BLOCK_ROWS) {
        finishBlock();
      }
    }
    finishBlock();
    samples.finish();
  }

  public long lastMs() {
    return previous.atMs();
  }

  public long shortestGapMs() {
    return Math.clamp(GAP_STEPS * usualMs, SHORTEST_GAP_MS, LONGEST_STEP_MS + SHORTEST_GAP_MS);
  }

  /** Where many rows have the time of another and not its readings, the first one's line. */
  public OptionalLong clash() {
    return clashes * 4 > rows ? OptionalLong.of(firstClashLine) : OptionalLong.empty();
  }

  /** Where bundles enough to move a mean have other rows among theirs, the first one's line. */
  public OptionalLong overlap() {
    return overlaps * 200 > rows ? OptionalLong.of(firstOverlapLine) : OptionalLong.empty();
  }

  private void finishBlock() {
    noteUsualStep();
    long gapMs = shortestGapMs();
    for (int i = 0; i < blockSize; i++) {
      Row row = block.get(i);
      Row before = i == 0 ? previous : block.get(i - 1);
      long stepMs = rows == 0 ? -1 : row.atMs() - before.atMs();
      long ownMs = row.get(Row.SPAN_MS);
      rows += row.weight();
      if (row.get(Row.BUNDLED) > 0 && stepMs < ownMs) {
        firstOverlapLine = overlaps == 0 ? row.get(Row.LINE) : firstOverlapLine;
        overlaps += row.weight();
      }
      if (stepMs == 0 && ownMs != 0 && !row.readsAs(before) && clashes++ == 0) {
        firstClashLine = row.get(Row.LINE);
      }
      if (ownMs == Row.UNKNOWN) {
        samples.add(
            row, stepMs > gapMs && !isAnotherPace(i, stepMs) ? usualMs : Math.max(0, stepMs));
      } else {
        samples.add(row, stepMs < 0 ? ownMs : Math.min(ownMs, stepMs));
      }
    }
    if (blockSize > 0) {
      previous.copyFrom(block.get(blockSize - 1));
    }
    blockSize = 0;
  }

  /**
   * Whether a long step is one of a run of its like, as where a log was restarted with another
   * interval.
   */
  private boolean isAnotherPace(int position, long stepMs) {
    int alike = 1;
    for (int way = -1; way <= 1; way += 2) {
      for (int i = position + way;
          i > 0
              && i < blockSize
              && alike < STEPS_OF_A_PACE
              && 10 * Math.abs(block.get(i).atMs() - block.get(i - 1).atMs() - stepMs) <= stepMs;
          i += way) {
        alike++;
      }
    }
    return alike == STEPS_OF_A_PACE && stepMs <= LONGEST_STEP_MS;
  }

  private void noteUsualStep() {
    long[] stepsMs = new long[blockSize];
    int count = 0;
    for (int i = 1; i < blockSize; i++) {
      stepsMs[count] = (block.get(i).atMs() - block.get(i - 1).atMs()) / block.get(i).weight();
      count += stepsMs[count] > 0 ? 1 : 0;
    }
    if (count >= (usualMs == 0 ? 1 : FEWEST_STEPS)) {
      Arrays.sort(stepsMs, 0, count);
      usualMs = Math.min(LONGEST_STEP_MS, stepsMs[(count - 1) / 2]);
    }
  }
}
