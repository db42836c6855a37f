package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Rejection;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;

/**
 * The jobs of a sweep.
 *
 * @param label its id, or the pattern of its names
 * @param latest each task's latest attempt, in the order of their ids
 * @param earlier their other attempts
 */
public record TaskSet(String label, List<AttemptRow> latest, List<AttemptRow> earlier) {
  static final int MAX_ATTEMPTS = 100_000;

  /** The newest job that goes by an id, or its parts. */
  public static TaskSet withId(Tables tables, Scope scope, String id) {
    List<AttemptRow> newestFirst = tables.search().named(id, scope, MAX_ATTEMPTS + 1);
    Jobs.refuseIfAmbiguous(id, newestFirst);
    return of(
        id,
        newestFirst.stream().filter(row -> Jobs.isSameJob(newestFirst.getFirst(), row)).toList(),
        /* keepsNamesakes= */ false);
  }

  public static TaskSet named(Tables tables, AttemptFilter filter, String pattern) {
    return of(
        pattern,
        tables.search().list(filter, Listing.named(pattern, MAX_ATTEMPTS + 1)),
        /* keepsNamesakes= */ true);
  }

  /** An older attempt whose number is no lower is of another job, which had the same id. */
  private static TaskSet of(String label, List<AttemptRow> newestFirst, boolean keepsNamesakes) {
    if (newestFirst.size() > MAX_ATTEMPTS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "a sweep has "
              + MAX_ATTEMPTS
              + " attempts at most; choose a narrower name, or a shorter period");
    }
    Map<List<String>, Integer> numbers = new HashMap<>();
    List<AttemptRow> latest = new ArrayList<>();
    List<AttemptRow> earlier = new ArrayList<>();
    for (AttemptRow row : newestFirst) {
      List<String> task = List.of(row.cluster(), row.userName(), row.label());
      Integer later = numbers.get(task);
      boolean isEarlier = later != null && row.number() < later;
      if (isEarlier) {
        earlier.add(row);
      } else if (later == null || keepsNamesakes) {
        latest.add(row);
      }
      numbers.put(task, later == null || isEarlier || keepsNamesakes ? row.number() : 0);
    }
    latest.sort(
        Comparator.comparingInt((AttemptRow row) -> row.label().length())
            .thenComparing(AttemptRow::label));
    return new TaskSet(label, latest, earlier);
  }
}
