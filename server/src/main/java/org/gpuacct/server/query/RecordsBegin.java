package org.gpuacct.server.query;

import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** When the first job on record started, or the first steward spoke; null if neither has. */
record RecordsBegin(@Nullable Long timeMs) {
  static RecordsBegin of(Tables tables, AttemptFilter filter) {
    return new RecordsBegin(
        tables.clusters().names(filter.scope().cluster()).stream()
            .flatMap(
                cluster ->
                    Stream.concat(
                        tables.attempts().earliestStartMs(cluster).stream(),
                        tables.capacity().watched(cluster).map(TimeRange::startMs).stream()))
            .min(Comparator.naturalOrder())
            .orElse(null));
  }

  /** Whether any of a range is on record. */
  boolean reaches(TimeRange range) {
    return timeMs != null && timeMs < range.endMs();
  }

  /** Empty if all of it is. */
  Optional<String> note(TimeRange range) {
    return timeMs == null
        ? Optional.of("No job is on record.")
        : timeMs <= range.startMs()
            ? Optional.empty()
            : Optional.of(
                "The records begin at "
                    + Units.toSecond(timeMs)
                    + "; what came before is unknown.");
  }
}
