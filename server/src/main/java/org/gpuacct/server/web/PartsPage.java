package org.gpuacct.server.web;

import java.util.List;
import org.gpuacct.reports.JobReport;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;

/** The tasks of an array, or the parts of a composite job. */
public record PartsPage(String id, int count, JobsPage.Part shown) implements Page {
  static PartsPage of(Queries queries, Request request, List<JobReport> parts) {
    Long after = Queries.listing(request).after();
    int from =
        after == null ? 0 : parts.stream().map(JobReport::recordId).toList().indexOf(after) + 1;
    int to = Math.min(parts.size(), from + JobsPage.ROWS);
    return new PartsPage(
        request.required("id"),
        parts.size(),
        new JobsPage.Part(
            JobRow.of(queries, queries.scope(request), parts.subList(from, to)),
            to < parts.size() ? parts.get(to - 1).recordId() : null));
  }

  @Override
  public String template() {
    return "parts.jte";
  }
}
