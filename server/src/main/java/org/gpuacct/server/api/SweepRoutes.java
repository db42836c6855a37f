package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.gpuacct.server.access.Right.READ_JOBS;
import static org.gpuacct.server.api.Operation.get;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.reports.Comparison;
import org.gpuacct.reports.ElapsedSeries;
import org.gpuacct.reports.FitReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.server.query.Sweeps;
import org.gpuacct.server.query.TaskSet;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;

/** The routes that report on several jobs together. */
public record SweepRoutes(Database database, Queries queries, Sweeps sweeps) {
  private static final Parameter ID =
      Parameter.text("id", "That of an array, of a composite job or of one job. Give it or name.");

  public List<Operation> operations() {
    return List.of(
        get("sweep", READ_JOBS, "An array, or all jobs of a name, as a whole.")
            .takes(
                Parameter.filter(
                    ID,
                    Parameter.JOB_NAME,
                    Parameter.whole("limit", "The most tasks to list; the default is all."),
                    Parameter.flag("series", "Some tasks' curves too.")))
            .gives(SweepReport.class, this::sweep),
        get("fit", READ_JOBS, "What to ask for, by a job, an array or all jobs of a name.")
            .takes(Parameter.filter(ID, Parameter.JOB_NAME))
            .gives(FitReport.class, this::fit),
        get("compare", READ_JOBS, "Some jobs, with their curves over the time since each started.")
            .takes(
                Parameter.text("id", "Up to " + ElapsedSeries.MAX_RUNS + " jobs' ids.")
                    .repeatable()
                    .required(),
                Parameter.CLUSTER)
            .gives(Comparison.class, this::compare));
  }

  public SweepReport sweep(Request request) {
    int mostListed =
        requireNonNullElse(request.number("limit", 0, Integer.MAX_VALUE), (long) Integer.MAX_VALUE)
            .intValue();
    boolean withSeries = request.flag("series");
    Function<Tables, TaskSet> chosen = chosen(request);
    return database.read(
        tables -> sweeps.report(tables, chosen.apply(tables), mostListed, withSeries));
  }

  public FitReport fit(Request request) {
    Function<Tables, TaskSet> chosen = chosen(request);
    return database.read(tables -> sweeps.fit(tables, chosen.apply(tables)));
  }

  public Comparison compare(Request request) {
    List<String> ids =
        request.parameters().getOrDefault("id", List.of()).stream()
            .flatMap(words -> Stream.of(words.strip().split("[,\\s]+", -1)))
            .filter(id -> !id.isEmpty())
            .distinct()
            .toList();
    if (ids.isEmpty() || ids.size() > ElapsedSeries.MAX_RUNS) {
      throw Request.wrong(
          "id", "must name 1 to " + ElapsedSeries.MAX_RUNS + " jobs; `gpuacct sweep` takes more");
    }
    List<JobReport> runs = ids.stream().map(id -> one(request, id)).toList();
    return database.read(tables -> sweeps.compare(tables, runs));
  }

  private JobReport one(Request request, String id) {
    List<JobReport> parts = queries.find(request.with("id", id));
    if (parts.size() > 1) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST,
          id
              + " has "
              + parts.size()
              + " parts; name some of them, such as "
              + parts.getFirst().job()
              + ", or run `gpuacct sweep "
              + Units.shellWord(id)
              + "`");
    }
    return parts.getFirst();
  }

  private Function<Tables, TaskSet> chosen(Request request) {
    String id = request.text("id");
    String name = request.text("name");
    if ((id == null) == (name == null)) {
      throw Request.wrong("id", "or name must be given, and not both");
    }
    Parameter.FILTER.stream()
        .map(Parameter::name)
        .filter(
            other ->
                id != null && !other.equals("cluster") && request.parameters().containsKey(other))
        .findFirst()
        .ifPresent(
            other -> {
              throw Request.wrong(other, "goes with name, and not with id");
            });
    AttemptFilter filter = queries.filter(request);
    return tables -> {
      TaskSet tasks =
          id != null
              ? TaskSet.withId(tables, filter.scope(), id)
              : TaskSet.named(tables, filter, requireNonNull(name));
      if (tasks.latest().isEmpty()) {
        throw new HttpRefusal(
            HttpRefusal.NOT_FOUND,
            (id != null ? "no GPU job " + id : "no GPU job with a name like " + name)
                + (filter.user() == null
                    ? " is on record that you may see"
                    : " is on record for " + filter.user())
                + "; `gpuacct jobs` lists those that are");
      }
      return tasks;
    };
  }
}
