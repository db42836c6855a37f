package org.gpuacct.server.web;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.jspecify.annotations.Nullable;

/** The jobs that run, and then those that have ended. A part that was not asked for is null. */
public record JobsPage(
    String title,
    boolean isMine,
    boolean isFiltered,
    Listing listing,
    @Nullable Part running,
    @Nullable Part ended)
    implements Page {
  static final int ROWS = 25;

  private static final List<String> FILTERS =
      List.of("search", "state", "days", "from", "to", "user", "account", "partition", "cluster");

  /** With the record after which it goes on, if it does. */
  public record Part(List<JobRow> rows, @Nullable Long next) {}

  static JobsPage of(Queries queries, Request asked) {
    boolean isMine = isMine(queries, asked);
    Request request = Period.of(asked.with("mine", isMine), 0, queries.clocks().wallMs());
    Listing listing = Queries.listing(request);
    Boolean only = request.optionalFlag("running");
    return new JobsPage(
        isMine
            ? "My jobs"
            : request.text("user") != null ? "Jobs of " + Units.text(request.text("user")) : "Jobs",
        isMine,
        FILTERS.stream().anyMatch(asked.parameters()::containsKey),
        listing,
        Boolean.FALSE.equals(only)
            ? null
            : part(queries, request, listing.of(true, listing.after(), ROWS + 1)),
        Boolean.TRUE.equals(only)
            ? null
            : part(queries, request, listing.of(false, listing.after(), ROWS + 1)));
  }

  public boolean isEmpty() {
    return Stream.of(running, ended).allMatch(part -> part == null || part.rows().isEmpty());
  }

  @Override
  public String template() {
    return "jobs.jte";
  }

  /** Staff and managers who have never run a job would land on an empty page. */
  private static boolean isMine(Queries queries, Request request) {
    if (request.text("mine") != null) {
      return request.flag("mine");
    }
    Request own = new Request(Map.of("mine", List.of("true")), request.caller());
    return request.text("user") == null
        && request.text("account") == null
        && (!Visit.seesOthers(request.caller())
            || !queries.jobs().list(queries.filter(own), Listing.newest(1)).isEmpty());
  }

  private static Part part(Queries queries, Request request, Listing listing) {
    AttemptFilter filter = queries.filter(request);
    List<JobReport> jobs = queries.jobs().list(filter, listing);
    return new Part(
        JobRow.of(queries, filter.scope(), jobs.stream().limit(ROWS).toList()),
        jobs.size() > ROWS ? jobs.get(ROWS - 1).recordId() : null);
  }
}
