package org.gpuacct.schedulers.slurm;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.host.Programs;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Phase;
import org.jspecify.annotations.Nullable;

/** Slurm's own programs. Asking slurmdbd spares the controller, but not every site runs one. */
final class SlurmCommands {
  static final SlurmCommands SYSTEM = new SlurmCommands(Programs.SYSTEM);

  /** A job that was cancelled while it waited is left out by {@link #started}. */
  static final String STARTED_STATES = "R,S,ST,CF,CG,CD,CA,F,TO,NF,PR,OOM,BF,DL";

  static final int MAX_IDS_PER_CALL = 2_000;

  private static final String FINAL_STATES = "CD,CA,F,TO,NF,PR,OOM,BF,DL,RQ";
  private static final Pattern CLUSTER_NAME = Pattern.compile("(?m)^ClusterName\\s*=\\s*(\\S+)");

  private final Programs programs;
  private volatile @Nullable String cluster;
  private volatile @Nullable Boolean hasExclusiveColumn;

  /** Those of the latest survey, which the next mostly finds again. */
  private Map<JobFacts, JobFacts> runsByLastRow = Map.of();

  SlurmCommands(Programs programs) {
    this.programs = programs;
  }

  /** Runs a program without the variables by which a user's shell changes its output. */
  Programs.Result run(Map<String, String> variables, String... command) {
    return programs.run(
        List.of(command),
        environment -> {
          environment
              .keySet()
              .removeIf(
                  name ->
                      name.startsWith("SQUEUE_")
                          || name.startsWith("SACCT_")
                          || name.startsWith("SINFO_")
                          || name.startsWith("SCONTROL_")
                          || name.startsWith("SCANCEL_")
                          || name.equals("SLURM_CLUSTERS"));
          environment.put("TZ", "UTC");
          environment.putAll(variables);
        });
  }

  Programs.Result run(String... command) {
    return run(Map.of(), command);
  }

  Optional<String> knownCluster() {
    return Optional.ofNullable(cluster);
  }

  String cluster() {
    String name = cluster;
    if (name == null) {
      Matcher line = CLUSTER_NAME.matcher(run("scontrol", "show", "config").outOrFail());
      if (!line.find()) {
        throw new Failure("`scontrol show config` names no cluster; set ClusterName in slurm.conf");
      }
      name = line.group(1);
      cluster = name;
    }
    return name;
  }

  List<JobFacts> squeue(String states, String... filter) {
    JobTable table = newTable();
    Programs.Result result =
        run(
            table,
            List.of(
                "squeue",
                "--local",
                "--all",
                "--noheader",
                "--states=" + states,
                "--Format=" + table.squeueFormat()),
            filter);
    return result.err().contains("Invalid job id")
        ? List.of()
        : table.fromSqueue(result.outOrFail()).stream().filter(SlurmCommands::started).toList();
  }

  /** Of a job that was resized, only the last row has a final state, so the others are fetched. */
  List<JobFacts> endedSince(long sinceMs) {
    String since =
        LocalDateTime.ofEpochSecond(sinceMs / 1000, 0, ZoneOffset.UTC)
            .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    List<JobFacts> rows = sacct("--starttime=" + since, "--endtime=now", "--state=" + FINAL_STATES);
    Map<JobFacts, JobFacts> runs = new LinkedHashMap<>();
    rows.forEach(row -> runs.put(row, runsByLastRow.getOrDefault(row, row)));
    List<JobFacts> doubtful =
        rows.stream()
            .filter(
                row ->
                    row.attempt().gpuCount() > 0
                        && !runsByLastRow.containsKey(row)
                        && Resizes.mayFollowOne(row.attempt().key().submitMs(), row.startMs()))
            .toList();
    Map<String, List<JobFacts>> whole =
        accounted(doubtful.stream().map(row -> row.attempt().key()).toList()).stream()
            .collect(Collectors.groupingBy(run -> run.attempt().key().rawId()));
    for (JobFacts row : doubtful) {
      whole.getOrDefault(row.attempt().key().rawId(), List.of()).stream()
          .filter(run -> Objects.equals(run.endMs(), row.endMs()) && run.state() == row.state())
          .forEach(run -> runs.put(row, run));
    }
    runsByLastRow = runs;
    return runs.values().stream().filter(JobTable::isWhole).toList();
  }

  List<JobFacts> accounted(List<AttemptKey> keys) {
    return keys.stream()
        .map(AttemptKey::rawId)
        .distinct()
        .gather(Gatherers.windowFixed(MAX_IDS_PER_CALL))
        .flatMap(ids -> sacct("--jobs=" + String.join(",", ids)).stream())
        .filter(JobTable::isWhole)
        .toList();
  }

  /** Empty where the site keeps no accounting. */
  Optional<List<JobTable.Comment>> comments(String rawId, String field) {
    JobTable table = newTable();
    return sacct(table, JobTable.COMMENT_FORMAT + field, "--allocations", "--jobs=" + rawId)
        .map(table::comments);
  }

  List<Phase> steps(List<JobFacts> runs) {
    JobTable table = newTable();
    String ids =
        runs.stream().map(run -> run.attempt().label()).distinct().collect(Collectors.joining(","));
    return sacct(table, JobTable.STEP_FORMAT, "--jobs=" + ids)
        .map(text -> table.steps(text, runs))
        .orElse(List.of());
  }

  private List<JobFacts> sacct(String... filter) {
    JobTable table = newTable();
    return sacct(
            table,
            JobTable.SACCT_FORMAT,
            Stream.concat(Stream.of("--allocations"), Stream.of(filter)).toArray(String[]::new))
        .map(table::fromSacct)
        .orElse(List.of());
  }

  private Optional<String> sacct(JobTable table, String format, String... filter) {
    Programs.Result result =
        run(
            table,
            List.of(
                "sacct",
                "--local",
                "--allusers",
                "--duplicates",
                "--noheader",
                "--parsable",
                "--format=" + format),
            filter);
    return result.err().contains("accounting storage is disabled")
        ? Optional.empty()
        : Optional.of(result.outOrFail());
  }

  /** The controller gives a job that is cancelled while it waits a start, equal to its end. */
  private static boolean started(JobFacts job) {
    return job.state() != JobState.CANCELLED || job.endMs() == null || job.endMs() > job.startMs();
  }

  private Programs.Result run(JobTable table, List<String> command, String... filter) {
    return run(
        Map.of("SLURM_TIME_FORMAT", table.timeFormat()),
        Stream.concat(command.stream(), Stream.of(filter)).toArray(String[]::new));
  }

  private JobTable newTable() {
    Boolean known = hasExclusiveColumn;
    if (known == null) {
      known = Daemons.isAtLeast("26.05");
      hasExclusiveColumn = known;
    }
    return new JobTable(cluster(), "t" + Secrets.hex(8), known);
  }
}
