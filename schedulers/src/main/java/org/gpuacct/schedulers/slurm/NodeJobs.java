package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;

/**
 * Finds the jobs on a node. The controller can only list the whole queue, so it is asked about
 * single jobs: those that have a step here, or that a hook has told of. An idle node asks nothing.
 */
final class NodeJobs {
  private static final String HOLDING_STATES = "R,S,ST,CF";

  private record Answer(Map<String, Long> steps, List<JobFacts> jobs) {}

  private final SlurmCommands commands;
  private final Map<String, Answer> answers = new HashMap<>();

  NodeJobs(SlurmCommands commands) {
    this.commands = commands;
  }

  synchronized List<JobFacts> on(String node, List<AttemptKey> held) {
    Map<String, Long> steps = Steps.oldestOfEachJob();
    Set<String> ids = new TreeSet<>(steps.keySet());
    held.forEach(key -> ids.add(key.rawId()));
    Answer last = answers.get(node);
    List<JobFacts> jobs = new ArrayList<>();
    for (String id : ids) {
      Long step = steps.get(id);
      // An array's id also lists its other tasks.
      (last != null && step != null && step.equals(last.steps().get(id))
              ? last.jobs().stream()
              : squeue(node, "--jobs=" + id))
          .filter(job -> job.attempt().key().rawId().equals(id))
          .forEach(jobs::add);
    }
    // An allocation from before the hook was installed may have no step.
    if (last == null && hasOtherHolders(node, jobs)) {
      jobs = squeue(node).toList();
    }
    answers.put(node, new Answer(steps, jobs));
    return jobs;
  }

  private static boolean hasOtherHolders(String node, List<JobFacts> known) {
    String used = SlurmNodes.ask(node, "GresUsed");
    int explained =
        known.stream().mapToInt(job -> job.attempt().gpuCount() / job.nodes().size()).sum();
    return Gres.total(used, Grant.WHOLE) > explained
        || Gres.total(used, "shard") + Gres.total(used, "mps") > 0;
  }

  private Stream<JobFacts> squeue(String node, String... filter) {
    return commands.squeue(HOLDING_STATES, filter).stream()
        .filter(job -> job.nodes().contains(node));
  }
}
