package org.gpuacct.schedulers.htcondor;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.Controller;

/** Asks a pool's access points for their GPU jobs, in the queue and in the history. */
record Schedds(CondorCommands commands) {
  private static final String HAS_RUN_ON_GPUS =
      "NumShadowStarts > 0 && (GPUsProvisioned ?: RequestGPUs) > 0";
  private static final int MAX_UNLISTED = 500;

  /** How many of the history's newest records are searched for one job. */
  private static final int MAX_SCANNED = 20_000;

  Controller.Findings survey(
      String cluster, long sinceMs, List<AttemptKey> wanted, Predicate<JobFacts> isOurs) {
    List<JobFacts> facts = new ArrayList<>();
    String missing = null;
    Map<String, List<AttemptKey>> wantedById =
        wanted.stream().collect(Collectors.groupingBy(AttemptKey::rawId));
    for (String schedd : names()) {
      try {
        for (JobAd ad : ads(schedd, sinceMs, wanted)) {
          // An access point may be another pool's, or send its jobs to one.
          ad.runs(cluster, wantedById).stream()
              .filter(
                  run -> isOurs.test(run) || wantedById.containsKey(run.attempt().key().rawId()))
              .forEach(facts::add);
        }
      } catch (Failure e) {
        missing = schedd + ": " + e.getMessage();
      }
    }
    return new Controller.Findings(facts, missing);
  }

  List<String> names() {
    return commands.table(List.of("condor_status", "-schedd"), List.of("Name")).stream()
        .map(ad -> ad.getOrDefault("Name", ""))
        .toList();
  }

  List<JobAd> queue(String schedd, String constraint) {
    return ask(List.of("condor_q", "-name", schedd, "-allusers", "-constraint", constraint));
  }

  private List<JobAd> ads(String schedd, long sinceMs, List<AttemptKey> wanted) {
    List<JobAd> ads = new ArrayList<>(queue(schedd, HAS_RUN_ON_GPUS));
    ads.addAll(
        history(schedd, HAS_RUN_ON_GPUS, "-since", "EnteredCurrentStatus < " + sinceMs / 1000));

    // The history is in the order in which jobs left the queue, which some do long after their end.
    Set<String> listed = ads.stream().map(JobAd::jobId).collect(Collectors.toSet());
    String unlisted =
        wanted.stream()
            .filter(key -> key.rawId().endsWith("#" + schedd))
            .map(JobIds::jobId)
            .filter(id -> !id.isEmpty() && !listed.contains(id))
            .limit(MAX_UNLISTED)
            .collect(Collectors.joining(","));
    if (!unlisted.isEmpty()) {
      String constraint = "stringListMember(" + JobAd.JOB_ID + ", \"" + unlisted + "\")";
      ads.addAll(queue(schedd, constraint));
      ads.addAll(history(schedd, constraint, "-scanlimit", String.valueOf(MAX_SCANNED)));
    }
    return ads;
  }

  /** Takes the flag that says where the search stops, and its value. */
  private List<JobAd> history(String schedd, String constraint, String stopFlag, String stop) {
    return ask(
        List.of("condor_history", "-name", schedd, "-constraint", constraint, stopFlag, stop));
  }

  private List<JobAd> ask(List<String> command) {
    return commands.table(command, JobAd.COLUMNS).stream().map(JobAd::new).toList();
  }
}
