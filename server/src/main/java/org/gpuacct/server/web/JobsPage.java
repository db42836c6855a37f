package org.gpuacct.server.web;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.store.Listing;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that run, and then those that have ended. A part that was not asked for is null.
 *
 * @param address what was asked for, with whose jobs it shows, so that it can be sent to others
 */
public record JobsPage(
    Request address,
    String title,
    boolean isMine,
    boolean isFiltered,
    Listing listing,
    @Nullable Part running,
    @Nullable Part ended)
    implements Page {
  static final int ROWS = 25;

  private static final List<String> FILTERS =
      List.of(
          "search",
          "name",
          "node",
          "state",
          "days",
          "from",
          "to",
          "account",
          "partition",
          "cluster");

  /** With the record after which it goes on, if it does. */
  public record Part(List<JobRow> rows, @Nullable Long next) {}

  static JobsPage of(Queries queries, Request asked) {
    String me = asked.caller().user();
    boolean isMine = isMine(queries, asked);
    boolean saysWhose = asked.text("user") != null || asked.text("account") != null;
    Request address =
        isMine
            ? asked.with("mine", null).with("user", me)
            : asked.with("mine", saysWhose ? null : false);
    Request request = Period.of(address, 0, queries.clocks().wallMs());
    Listing listing = Queries.listing(request);
    Boolean only = request.optionalFlag("running");
    return new JobsPage(
        address,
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

  public boolean hasPeriod() {
    return Stream.of("days", "from", "to").anyMatch(address.parameters()::containsKey);
  }

  /** The address with only whose jobs it shows. */
  public String unfiltered() {
    String user = address.text("user");
    return "jobs"
        + QueryString.NONE
            .with(user == null ? "mine" : "user", requireNonNullElse(user, "false"))
            .text();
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
    if (request.text("user") != null) {
      return Objects.equals(request.text("user"), request.caller().user());
    }
    Request own = new Request(Map.of("mine", List.of("true")), request.caller());
    return request.text("account") == null
        && (!PageRequest.seesOthers(request.caller())
            || !queries.jobs().list(queries.filter(own), Listing.newest(1)).isEmpty());
  }

  private static Part part(Queries queries, Request request, Listing listing) {
    List<JobRow> rows = JobRow.of(queries, queries.filter(request), listing);
    return new Part(
        rows.stream().limit(ROWS).toList(),
        rows.size() > ROWS ? rows.get(ROWS - 1).job().recordId() : null);
  }
}
