package org.gpuacct.schedulers.gridengine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobTraits;
import org.gpuacct.schedulers.KeyValues;
import org.w3c.dom.Element;

/**
 * Whether jobs are interactive and may be rerun, which only {@code qstat -j} and their queues tell.
 */
final class JobTraitsLookup {
  private static final int IDS_PER_CALL = 200;

  /** The types of qsh, qlogin, qrsh and qrlogin. */
  private static final int INTERACTIVE = 0x02 | 0x04 | 0x08 | 0x10;

  private record Submission(boolean isInteractive, boolean canRerun) {}

  private final Cell cell;
  private final Map<String, Submission> known = new HashMap<>();

  JobTraitsLookup(Cell cell) {
    this.cell = cell;
  }

  /** Takes all running jobs, and asks only about the new ones. */
  synchronized List<JobFacts> remembered(List<JobFacts> jobs) {
    known.keySet().retainAll(jobs.stream().map(JobTraitsLookup::key).collect(Collectors.toSet()));
    ask(jobs.stream().filter(job -> !known.containsKey(key(job))).toList());
    return jobs.stream().map(this::described).toList();
  }

  /** The owner may have changed it since. */
  synchronized List<JobFacts> fresh(List<JobFacts> jobs) {
    ask(jobs);
    return jobs.stream().map(this::described).toList();
  }

  private JobFacts described(JobFacts job) {
    Submission how = known.getOrDefault(key(job), new Submission(false, false));
    return job.with(
        JobTraits.of(
            null, how.isInteractive(), requireNonNull(job.traits()).cores(), how.canRerun()));
  }

  private void ask(List<JobFacts> jobs) {
    Map<String, List<JobFacts>> byNumber =
        jobs.stream().collect(Collectors.groupingBy(JobTraitsLookup::number));
    Map<String, Boolean> queues = new HashMap<>();
    for (List<String> numbers :
        byNumber.keySet().stream().gather(Gatherers.windowFixed(IDS_PER_CALL)).toList()) {
      for (Element entry : QstatXml.details(cell, numbers)) {
        boolean isInteractive =
            (KeyValues.count(QstatXml.text(entry, "JB_type")) & INTERACTIVE) != 0;
        for (JobFacts job :
            byNumber.getOrDefault(QstatXml.text(entry, "JB_job_number"), List.of())) {
          boolean canRerun =
              switch (QstatXml.text(entry, "JB_restart")) {
                case "1", "true" -> true;
                case "0" ->
                    queues.computeIfAbsent(
                        requireNonNullElse(job.attempt().partition(), ""), this::reruns);
                default -> false;
              };
          known.put(key(job), new Submission(isInteractive, canRerun && !isInteractive));
        }
      }
    }
  }

  /** A queue that has exceptions for some hosts counts as one that does not. */
  private boolean reruns(String queue) {
    return cell.run("qconf", "-sq", queue)
        .out()
        .lines()
        .anyMatch(line -> line.matches("(?i)rerun\\s+TRUE\\s*"));
  }

  private static String number(JobFacts job) {
    return GridEngine.jobNumber(job.attempt().label());
  }

  private static String key(JobFacts job) {
    return number(job) + " " + job.attempt().partition();
  }
}
