package org.gpuacct.server.store;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Units;
import org.jdbi.v3.core.Handle;

/** Each attempt's steps and marks. */
public final class PhaseTable {
  private final Handle handle;

  PhaseTable(Handle handle) {
    this.handle = handle;
  }

  /** In order of their start. */
  public List<Phase> of(AttemptRow attempt) {
    return Statements.list(
        handle,
        row -> {
          RowReader next = new RowReader(row);
          return new Phase(
              attempt.key(),
              next.text(),
              next.text(),
              next.number(),
              next.optionalNumber(),
              Stream.of(next.text().split(",", -1)).filter(node -> !node.isEmpty()).toList());
        },
        "SELECT step, name, start_ms, end_ms, nodes FROM phases WHERE attempt_id = ? ORDER BY start_ms, length(step), step",
        attempt.id());
  }

  /** One past the limit is dropped, unless it brings the end of a step that is known. */
  public void put(long attemptId, Phase phase) {
    String name = Units.printable(phase.name());
    if (Statements.execute(
                handle,
                "UPDATE phases SET end_ms = coalesce(?, end_ms), name = ? WHERE attempt_id = ? AND step = ? AND start_ms = ?",
                phase.endMs(),
                name,
                attemptId,
                phase.id(),
                phase.startMs())
            == 0
        && Statements.number(
                    handle,
                    "SELECT count(*) FROM phases WHERE attempt_id = ? AND step "
                        + (phase.isMark() ? "= ''" : "> ''"),
                    attemptId)
                .orElseThrow()
            < Phase.MAX_PER_ATTEMPT) {
      Statements.execute(
          handle,
          "INSERT INTO phases VALUES (?, ?, ?, ?, ?, ?)",
          attemptId,
          phase.id(),
          phase.startMs(),
          phase.endMs(),
          name,
          String.join(",", phase.nodes()));
    }
  }
}
