package org.gpuacct.schedulers.pbs;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Programs;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;

/** Asks the PBS server for its GPU jobs: qselect picks them, and qstat describes them. */
final class Qstat {
  private static final int IDS_PER_CALL = 200;
  private static final int MAX_UNLISTED = 200;
  private static final String NO_HISTORY = "not configured to maintain job history";
  private static final DateTimeFormatter SELECT_TIME =
      DateTimeFormatter.ofPattern("yyyyMMddHHmm.ss", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final PbsCommands commands;
  private final String cluster;
  private final LastingFault brokenJson = new LastingFault();

  /** A job that is over does not change, and is asked for once. */
  private Map<String, QstatJob> finished = Map.of();

  Qstat(PbsCommands commands, String cluster) {
    this.commands = commands;
    this.cluster = cluster;
  }

  List<JobFacts> survey(long sinceMs, List<AttemptKey> wanted) {
    Set<String> ids = new LinkedHashSet<>(select("-s", "RSEU").outOrFail().lines().toList());
    Programs.Result ended =
        select("-x", "-s", "FX", "-tm.ge." + SELECT_TIME.format(Instant.ofEpochMilli(sinceMs)));
    boolean hasHistory = !ended.err().contains(NO_HISTORY);
    ids.addAll(hasHistory ? ended.outOrFail().lines().toList() : List.of());
    ids.addAll(
        wanted.stream()
            .map(AttemptKey::rawId)
            .filter(id -> !ids.contains(id))
            .limit(MAX_UNLISTED)
            .toList());
    ids.removeIf(id -> id.isEmpty() || !Character.isDigit(id.charAt(0)));

    List<QstatJob> jobs =
        new ArrayList<>(ids.stream().map(finished::get).filter(Objects::nonNull).toList());
    List<String> unknown = ids.stream().filter(id -> !finished.containsKey(id)).toList();
    for (List<String> part :
        unknown.stream().gather(Gatherers.windowFixed(IDS_PER_CALL)).toList()) {
      jobs.addAll(describe(part, hasHistory));
    }
    finished =
        jobs.stream()
            .filter(QstatJob::isFinished)
            .collect(Collectors.toMap(QstatJob::id, job -> job, (first, _) -> first));

    Map<String, List<AttemptKey>> wantedById =
        wanted.stream().collect(Collectors.groupingBy(AttemptKey::rawId));
    return jobs.stream()
        .flatMap(job -> job.runs(cluster, wantedById.getOrDefault(job.id(), List.of())).stream())
        .toList();
  }

  private Programs.Result select(String... filter) {
    return commands.run(
        "qselect", Stream.concat(Stream.of("-T", "-l", "ngpus.gt.0"), Stream.of(filter)).toList());
  }

  /**
   * Older releases print broken JSON for some jobs' text. Halving the list loses only those jobs.
   */
  List<QstatJob> describe(List<String> ids, boolean hasHistory) {
    List<String> arguments = new ArrayList<>(hasHistory ? List.of("-x") : List.of());
    // Without -E, qstat asks for each job apart, and its JSON holds only the first.
    arguments.addAll(List.of("-E", "-f", "-F", "json"));
    arguments.addAll(ids);
    Programs.Result result = commands.run("qstat", arguments);
    boolean someAreGone =
        result.err().contains("Unknown Job Id") || result.err().contains("Job has finished");
    Optional<List<QstatJob>> jobs = QstatJob.parse(someAreGone ? result.out() : result.outOrFail());
    if (jobs.isPresent()) {
      return jobs.get();
    }
    if (ids.size() == 1) {
      brokenJson.report(
          "qstat prints broken JSON for "
              + ids.getFirst()
              + "; such jobs get no name or final state");
      return List.of();
    }
    int half = ids.size() / 2;
    return Stream.of(ids.subList(0, half), ids.subList(half, ids.size()))
        .flatMap(part -> describe(part, hasHistory).stream())
        .toList();
  }
}
