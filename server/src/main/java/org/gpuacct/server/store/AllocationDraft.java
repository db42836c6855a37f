package org.gpuacct.server.store;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.format.Codecs;
import org.jspecify.annotations.Nullable;

/** An allocation that a commit changes in memory. Its fields are those of {@link AllocationRow}. */
public final class AllocationDraft {
  static final String SELECT =
      "SELECT id, node, slot, gpu_id, gpu_index, share, is_shared, counted, start_ms, counts_from_ms, node_end_ms, end_observed, end_ms, amendments, summed_until_ms, measured_ms > 0, stalled_ms FROM allocations ";

  /** All that may change, but for its sums. */
  static final Columns<AllocationDraft> COLUMNS =
      new Columns<AllocationDraft>()
          .number("gpu_id", one -> one.gpuId)
          .number("gpu_index", one -> one.gpuIndex)
          .fraction("share", one -> one.share)
          .flag("is_shared", one -> one.isShared)
          .number("counted", one -> one.counted)
          .number("start_ms", one -> one.startMs)
          .number("counts_from_ms", one -> one.countsFromMs)
          .number("node_end_ms", one -> one.nodeEndMs)
          .flag("end_observed", one -> one.endObserved)
          .number("end_ms", one -> one.endMs)
          .bytes(
              "amendments",
              one ->
                  one.amendments.equals(Amendments.NONE)
                      ? null
                      : Codecs.AMENDMENTS.encode(one.amendments));

  /** What its stored sums are of. */
  record Summed(
      @Nullable Long gpuId,
      long startMs,
      long endMs,
      Amendments amendments,
      long untilMs,
      boolean isMeasured,
      long stalledMs) {}

  final AttemptDraft attempt;
  public final String node;
  final String slot;
  public @Nullable Long gpuId;
  private @Nullable Integer gpuIndex;
  private double share;
  private boolean isShared;
  int counted;
  public long startMs;
  private long countsFromMs;
  public @Nullable Long nodeEndMs;
  public boolean endObserved;
  public long endMs = AllocationRow.OPEN;
  public Amendments amendments = Amendments.NONE;
  final Summed summed;

  /** 0 until a new one is saved. */
  long id;

  private @Nullable Object @Nullable [] stored;

  AllocationDraft(AttemptDraft attempt, Allocation told) {
    this.attempt = attempt;
    node = Statements.storable(told.node());
    slot = Statements.storable(told.slot());
    setPortion(told);
    startMs = told.startMs();
    summed = new Summed(null, startMs, endMs, amendments, startMs, false, 0);
  }

  AllocationDraft(AttemptDraft attempt, RowReader next) throws SQLException {
    this.attempt = attempt;
    id = next.number();
    node = next.text();
    slot = next.text();
    gpuId = next.optionalNumber();
    gpuIndex = next.optionalCount();
    share = next.fraction();
    isShared = next.flag();
    counted = next.count();
    startMs = next.number();
    countsFromMs = next.number();
    nodeEndMs = next.optionalNumber();
    endObserved = next.flag();
    endMs = next.number();
    amendments = AllocationTable.amendments(next.optionalBytes());
    summed =
        new Summed(gpuId, startMs, endMs, amendments, next.number(), next.flag(), next.number());
    stored = COLUMNS.values(this);
  }

  /** A new one has it once it is saved. */
  public long id() {
    return id;
  }

  public void setGpu(@Nullable Long newId, Allocation told) {
    gpuId = newId;
    gpuIndex = told.gpu() == null ? null : Integer.valueOf(told.gpu().index());
    countsFromMs = told.countsFromMs();
    setPortion(told);
  }

  public long summedUntilMs() {
    return summed.untilMs();
  }

  /** The times for which its GPU's samples stand. */
  List<TimeRange> held() {
    return amendments.held(Math.max(startMs, countsFromMs), endMs);
  }

  /** Whether its stored sum is not that of the samples inside it. */
  boolean hasOtherSamples() {
    boolean isSame =
        Objects.equals(summed.gpuId(), gpuId)
            && summed.startMs() == startMs
            && summed.amendments().equals(amendments)
            && endMs >= summed.untilMs()
            && endMs <= summed.endMs();
    return !isSame && (gpuId != null || amendments.revision() > 0);
  }

  long fromMs() {
    return AllocationRow.fromMs(startMs, countsFromMs, amendments);
  }

  boolean isIn(String otherNode, String otherSlot) {
    return node.equals(Statements.storable(otherNode))
        && slot.equals(Statements.storable(otherSlot));
  }

  boolean isNew() {
    return stored == null;
  }

  boolean isChanged() {
    return !Arrays.deepEquals(stored, COLUMNS.values(this));
  }

  private void setPortion(Allocation told) {
    share = told.share();
    isShared = told.portion().isShared();
    counted = told.portion().counted();
  }
}
