package org.gpuacct.schedulers.pbs;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.PastJob;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** One job of {@code qstat -f -F json}, which describes only its latest run. */
record QstatJob(String id, Map<String, String> attributes) {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("EEE MMM d HH:mm:ss yyyy", Locale.ENGLISH);
  private static final Pattern GPUS = Pattern.compile(":ngpus=(\\d{1,6})");
  private static final Pattern TORQUE_GPUS = Pattern.compile(":gpus=(\\d{1,6})");
  private static final Pattern TORQUE_HOST = Pattern.compile("([^+/]+)-gpu/([\\d,-]+)");
  private static final Pattern CORES = Pattern.compile(":ncpus=(\\d{1,6})");
  private static final List<String> KEPT =
      List.of(
          "Job_Name",
          "Job_Owner",
          "euser",
          "Account_Name",
          "project",
          "queue",
          "job_state",
          "substate",
          "run_count",
          "Exit_status",
          "exec_vnode",
          "exec_host",
          "ctime",
          "stime",
          "etime",
          "mtime",
          "obittime",
          "Rerunable",
          "interactive");

  /** Empty if the text is not JSON. */
  static Optional<List<QstatJob>> parse(String output) {
    try {
      return Optional.of(
          JsonMapper.shared().readTree(output).path("Jobs").properties().stream()
              .map(
                  job ->
                      new QstatJob(
                          job.getKey(),
                          KEPT.stream()
                              .collect(
                                  Collectors.toMap(
                                      name -> name,
                                      name -> job.getValue().path(name).asString("")))))
              .toList());
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  boolean isFinished() {
    return get("job_state").equals("F") || get("job_state").equals("X");
  }

  /** Its latest run, and those of the earlier ones that are wanted. */
  List<JobFacts> runs(String cluster, List<AttemptKey> wanted) {
    Long submitMs = timeMs("ctime");
    Long startMs = timeMs("stime");
    Long changedMs = timeMs("mtime");
    if (submitMs == null || startMs == null || changedMs == null) {
      return List.of();
    }
    int run = Math.max(0, KeyValues.count(get("run_count")) - 1);
    JobState state = state();
    Long obitMs = timeMs("obittime");
    Long endMs = !state.isOver() ? null : obitMs != null && obitMs >= startMs ? obitMs : changedMs;
    List<JobFacts> runs = new ArrayList<>();
    for (AttemptKey key : wanted) {
      if (key.run() != null && key.run() < run) {
        attempt(new AttemptKey(cluster, id, key.run(), submitMs), 0)
            .ifPresent(
                attempt ->
                    runs.add(
                        new JobFacts(
                            attempt, get("Job_Name"), JobState.REQUEUED, submitMs, startMs)));
      }
    }

    attempt(new AttemptKey(cluster, id, run, submitMs), gpuCount())
        .ifPresent(
            attempt ->
                runs.add(
                    new JobFacts(attempt, get("Job_Name"), state, startMs, endMs)
                        .exited(KeyValues.exitCode(get("Exit_status")))
                        .eligible(timeMs("etime"))
                        .with(traits())
                        .on(places().stream().map(PastJob.Place::node).toList())));
    return runs;
  }

  /** Where the scheduler does not place GPUs, only the request tells of them. */
  int gpuCount() {
    return IntStream.of(
            granted(GPUS),
            torqueGpus().size(),
            KeyValues.count(get("Resource_List.ngpus")),
            requested(get("Resource_List.select"), GPUS),
            requested(get("Resource_List.nodes"), TORQUE_GPUS),
            requested(get("Resource_List.neednodes"), TORQUE_GPUS),
            KeyValues.count(get("Resource_List.gpus")))
        .filter(count -> count > 0)
        .findFirst()
        .orElse(0);
  }

  /** Reads chunks such as {@code 2:ppn=8:gpus=2+node7:gpus=1}. */
  private static int requested(String chunks, Pattern gpus) {
    return Math.clamp(
        Stream.of(chunks.split("\\+", -1))
            .mapToLong(
                chunk ->
                    (long) Math.max(1, KeyValues.count(chunk.split(":", 2)[0]))
                        * sum(gpus, ":" + chunk))
            .sum(),
        0,
        1_000_000);
  }

  /**
   * The host of each GPU that Torque has given it, from a list such as {@code n1-gpu/0-1+n2-gpu/0}.
   */
  private List<String> torqueGpus() {
    List<String> hosts = new ArrayList<>();
    for (MatchResult host : TORQUE_HOST.matcher(get("exec_gpus")).results().toList()) {
      for (String range : host.group(2).split(",", -1)) {
        String[] ends = range.split("-", -1);
        int count = KeyValues.count(ends[ends.length - 1]) - KeyValues.count(ends[0]) + 1;
        hosts.addAll(Collections.nCopies(Math.clamp(count, 1, 64), host.group(1)));
      }
    }
    return hosts;
  }

  /** A chunk of exec_vnode lies on the host at its position in exec_host. */
  List<PastJob.Place> places() {
    String[] hosts = get("exec_host").split("\\+", -1);
    String[] chunks = get("exec_vnode").split("\\)\\+\\(", -1);
    Map<String, Integer> counts = new LinkedHashMap<>();
    torqueGpus().forEach(host -> counts.merge(host, 1, Integer::sum));
    for (int i = 0; hosts.length == chunks.length && i < hosts.length; i++) {
      counts.merge(hosts[i].split("/", 2)[0], sum(GPUS, chunks[i]), Integer::sum);
    }
    return counts.entrySet().stream()
        .filter(host -> host.getValue() > 0)
        .map(host -> new PastJob.Place(host.getKey(), host.getValue(), List.of()))
        .toList();
  }

  /** Not one that is ending, whose state is running too. */
  boolean isRunning() {
    return get("job_state").equals("R");
  }

  /** Its count of runs, unless it is ending or being rerun. */
  Optional<String> undisturbedRun() {
    return get("substate").matches("4[1235]") ? Optional.of(get("run_count")) : Optional.empty();
  }

  /** PBS refuses to hold a subjob. */
  private JobTraits traits() {
    boolean isInteractive = !get("interactive").matches("|False|0");
    boolean canRerun = get("Rerunable").equals("True") && !isInteractive;
    return new JobTraits(
        null, isInteractive, granted(CORES), canRerun && !id.contains("["), canRerun, true, true);
  }

  private int granted(Pattern resource) {
    return sum(resource, get("exec_vnode"));
  }

  private static int sum(Pattern resource, String chunks) {
    return resource
        .matcher(chunks)
        .results()
        .mapToInt(count -> Integer.parseInt(count.group(1)))
        .sum();
  }

  private Optional<Attempt> attempt(AttemptKey key, int gpus) {
    String user = get("euser").isEmpty() ? get("Job_Owner").split("@", 2)[0] : get("euser");
    long nodes =
        gpus == 0
            ? 0
            : Stream.of(get("exec_host").split("\\+", -1))
                .map(place -> place.split("/", 2)[0])
                .distinct()
                .count();
    return Pbs.attempt(key, user, account(), get("queue"), gpus, (int) nodes);
  }

  /** The hook chooses in the same way. */
  private String account() {
    return get("Account_Name").isEmpty() && !get("project").equals("_pbs_project_default")
        ? get("project")
        : get("Account_Name");
  }

  private JobState state() {
    return switch (get("job_state")) {
      case "R", "E" -> JobState.RUNNING;
      case "S", "U" -> JobState.SUSPENDED;
      case "H" -> JobState.HELD;
      case "F", "X" -> outcome();
      default -> JobState.REQUEUED;
    };
  }

  /** The negative statuses are PBS's own, and substate 91 is that of a job that was deleted. */
  private JobState outcome() {
    return switch (get("Exit_status")) {
      case "0" -> JobState.COMPLETED;
      case "-28", "-29" -> JobState.TIMEOUT;
      case "-26", "-27" -> JobState.OUT_OF_MEMORY;
      case "-4", "-14", "-20" -> JobState.NODE_FAIL;
      case "-11" -> JobState.REQUEUED;
      default -> get("substate").equals("91") ? JobState.CANCELLED : JobState.FAILED;
    };
  }

  /** The accounting log has seconds since the epoch. */
  private @Nullable Long timeMs(String name) {
    Long seconds = KeyValues.number(get(name));
    if (seconds != null) {
      return seconds * 1000;
    }
    try {
      return LocalDateTime.parse(get(name).replaceAll(" +", " "), TIME)
              .toEpochSecond(ZoneOffset.UTC)
          * 1000;
    } catch (DateTimeParseException unset) {
      return null;
    }
  }

  private String get(String name) {
    return attributes.getOrDefault(name, "");
  }
}
