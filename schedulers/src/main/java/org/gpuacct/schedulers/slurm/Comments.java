package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpuacct.host.Log;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Summary;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.Site;

/** Writes an attempt's totals into a comment field of its accounting record. */
final class Comments {
  private static final List<String> FIELDS = List.of("AdminComment", "Comment", "SystemComment");
  private static final Pattern OWN =
      Pattern.compile(
          "(gpu_pct=[\\d.]+ )?gpu_measured_pct=[\\d.]+( gpu_[a-z_]+=[\\d.]+){0,20}|gpuacct: [^\\n]*");
  private static final Pattern LABEL = Pattern.compile("\\d+([_+]\\d+)?");

  private final SlurmCommands commands;
  private final String field;
  private boolean hasMetOtherText;

  Comments(SlurmCommands commands, Site site) {
    this.commands = commands;
    this.field = field(site);
  }

  static String field(Site site) {
    String named = requireNonNullElse(site.field(), FIELDS.getFirst());
    return FIELDS.stream()
        .filter(named::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(
            () ->
                new Failure(
                    "write_back.field is '"
                        + named
                        + "'; on Slurm it must be one of "
                        + String.join(", ", FIELDS)));
  }

  /** Leaves a line in the first comment of a queued job that holds nobody else's text. */
  void explain(String label, String line) {
    for (String name : List.of("Comment", "AdminComment")) {
      String column = name.equals("Comment") ? "comment" : "admin_comment";
      String old =
          commands
              .run(
                  "squeue",
                  "--local",
                  "--all",
                  "--noheader",
                  "--jobs=" + label,
                  "--Format=" + column + ":")
              .out()
              .strip();
      if (JobTable.named(old) == null || OWN.matcher(old).matches()) {
        commands.run("scontrol", "update", "jobid=" + label, name + "=" + line);
        return;
      }
    }
  }

  /**
   * The controller takes no comment on a job that has ended. It goes into a field that is free, and
   * that no summary will replace.
   */
  void explainInAccounting(Attempt attempt, String line) {
    for (String name : List.of("Comment", "SystemComment", "AdminComment")) {
      if (!name.equals(field)
          && commands
              .comments(attempt.key().rawId(), name)
              .filter(
                  rows ->
                      rows.stream()
                          .filter(row -> row.label().equals(attempt.label()))
                          .allMatch(
                              row -> row.text().isEmpty() || OWN.matcher(row.text()).matches()))
              .isPresent()) {
        modify(attempt.label(), name, line);
        return;
      }
    }
  }

  /** Returns false if slurmdbd has yet to hear of the attempt's end. */
  boolean write(AttemptKey key, Summary summary) {
    // Each record is read just before it is written, since the two cannot be made one step.
    Optional<List<JobTable.Comment>> rows = commands.comments(key.rawId(), field);
    if (rows.isEmpty()) {
      return true;
    }
    List<JobTable.Comment> own =
        rows.get().stream()
            .filter(row -> row.rawId().equals(key.rawId()))
            .sorted(
                Comparator.comparingLong(JobTable.Comment::submitMs)
                    .thenComparing(row -> !row.isResized()))
            .toList();
    JobTable.Comment newest = own.isEmpty() ? null : own.getLast();
    Long submitMs = key.submitMs();
    if (newest == null || (submitMs != null && newest.submitMs() < submitMs)) {
      return false;
    }
    // sacctmgr changes only a job's newest row, which for an earlier run is another run's.
    if (submitMs == null
        || latestRunsSubmitMs(own) > submitMs
        || newest.state() == JobState.REQUEUED) {
      return true;
    }
    if (!newest.state().isOver() || !LABEL.matcher(newest.label()).matches()) {
      return false;
    }
    if (!newest.text().isEmpty() && !OWN.matcher(newest.text()).matches()) {
      if (!hasMetOtherText) {
        Log.say(
            "jobs such as "
                + newest.label()
                + " have other text in their "
                + field
                + ", and get no summary; write_back.field names another field");
      }
      hasMetOtherText = true;
    } else if (!newest.text().equals(KeyValues.ofSummary(summary))) {
      modify(newest.label(), field, KeyValues.ofSummary(summary));
    }
    return true;
  }

  /** By the label, since a task's raw id may be its array's, which would change every task. */
  private void modify(String label, String name, String text) {
    commands
        .run(
            "sacctmgr",
            "--immediate",
            "modify",
            "job",
            "where",
            "jobid=" + label,
            "cluster=" + commands.cluster(),
            "set",
            name + "=" + text)
        .outOrFail();
  }

  /** A resize begins a new row, with a new submit time, in the same run. */
  private static long latestRunsSubmitMs(List<JobTable.Comment> oldestFirst) {
    int first = oldestFirst.size() - 1;
    while (first > 0 && oldestFirst.get(first - 1).isResized()) {
      first--;
    }
    return oldestFirst.get(first).submitMs();
  }
}
