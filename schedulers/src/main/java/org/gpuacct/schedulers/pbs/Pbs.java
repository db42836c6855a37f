package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.SchedulerNode;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.schedulers.FigureFiles;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.Lineages;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.local.Local;

/** PBS. A node goes by what the hook leaves and asks the server nothing. */
public final class Pbs implements Scheduler {
  public static final Schedulers.Kind KIND =
      new Schedulers.Kind(
          "pbs",
          () -> PbsConf.get("PBS_SERVER").isPresent(),
          Pbs::new,
          new PbsSetup(),
          new PbsTrial(),
          environment -> Optional.ofNullable(environment.get("PBS_JOBID")),
          file -> AccountingLog.read(file),
          /* choosesGpus= */ true,
          new Phrasebook(
              "-l select=1:ngpus={n}",
              "ncpus={n} in -l select",
              "",
              "qrls -h us {job}",
              "qdel {job}",
              List.of()));

  private static final Pattern CGROUP = Pattern.compile(".*?/pbs_jobs\\.service/jobid/[^/]+");

  private static final Pattern JOB_ID =
      Pattern.compile("(\\d{1,18})(\\[\\d{1,9}\\])?(\\.[\\w.:-]+)?");

  /** The slots of GPUs that PBS has only counted start so. */
  private static final String UNASSIGNED = "any-";

  private final Site site;
  private final String cluster;
  private final Qstat qstat;

  private Pbs(Site site) {
    this.site = site;
    this.cluster =
        PbsConf.get("PBS_SERVER")
            .orElseThrow(
                () -> new Failure("no pbs.conf names a PBS_SERVER; set PBS_CONF_FILE to yours"))
            .split("[.:]", 2)[0];
    this.qstat = new Qstat(cluster);
  }

  /** An attempt with the facts that its id holds, or empty for an array as a whole. */
  static Optional<Attempt> attempt(
      AttemptKey key, String user, String account, String queue, int gpus, int nodes) {
    Matcher id = JOB_ID.matcher(key.rawId());
    if (!id.matches()) {
      return Optional.empty();
    }
    String array =
        id.group(2) == null ? null : id.group(1) + "[]" + requireNonNullElse(id.group(3), "");
    return Optional.of(
        new Attempt(
            key,
            key.rawId(),
            array,
            user,
            account.isEmpty() ? null : account,
            queue.isEmpty() ? null : queue,
            gpus,
            nodes));
  }

  @Override
  public List<String> nodeNames() {
    return Stream.concat(
            running().stream().map(fields -> readEvent(fields).node()), Stream.of(Local.hostName()))
        .distinct()
        .toList();
  }

  @Override
  public String cluster() {
    return cluster;
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return Pbsnodes.withGpus();
  }

  @Override
  public Phrasebook phrases() {
    return KIND.phrases();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(new PbsControl(cluster, qstat));
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(CGROUP);
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
    // A MoM is not told the submit time.
    AttemptKey key =
        new AttemptKey(
            cluster,
            field.apply("job"),
            Math.max(0, Pairs.count(field.apply("run_count")) - 1),
            null);
    Attempt attempt =
        attempt(
                key,
                field.apply("user"),
                field.apply("account"),
                field.apply("queue"),
                Pairs.count(field.apply("gpus")),
                Pairs.count(field.apply("nodes")))
            .orElseThrow(() -> new Failure("it names no PBS job"));
    List<String> assigned =
        Stream.of(
                names(field.apply("assigned")),
                names(field.apply("assigned_amd"))
                    .map(name -> name.matches("\\d+") ? "ROCR_VISIBLE_DEVICES=" + name : name),
                names(field.apply("assigned_intel")).map("ZE_AFFINITY_MASK="::concat))
            .flatMap(names -> names)
            .distinct()
            .toList();
    return new HookEvent(
            switch (field.apply("kind")) {
              case "release" -> HookEvent.Kind.RELEASE;
              case "suspend" -> HookEvent.Kind.SUSPEND;
              case "resume" -> HookEvent.Kind.RESUME;
              default -> HookEvent.Kind.GRANT;
            },
            field.apply("node"),
            attempt,
            assigned.isEmpty()
                ? IntStream.range(0, Pairs.count(field.apply("gpus_here")))
                    .mapToObj(i -> UNASSIGNED + key.rawId() + "/" + i)
                    .toList()
                : assigned)
        .startedAt(Pairs.number(field.apply("start_ms")));
  }

  @Override
  public List<JobFacts> runningOn(String node, List<AttemptKey> held) {
    return running().stream()
        .filter(fields -> node.equals(fields.get("node")))
        .map(
            fields ->
                new JobFacts(
                    readEvent(fields).attempt(),
                    "",
                    JobState.RUNNING,
                    requireNonNullElse(Pairs.number(fields.get("start_ms")), 0L),
                    null))
        .toList();
  }

  /** Older cgroups hooks name a GPU by its minor number, newer ones by its UUID. */
  @Override
  public List<Device> devices(String node, Attempt attempt, Clues clues) {
    Stream<String> slots =
        !clues.slots().isEmpty()
            ? clues.slots().stream()
            : running().stream()
                .map(this::readEvent)
                .filter(job -> job.attempt().key().agreesWith(attempt.key()))
                .flatMap(job -> job.slots().stream());
    return slots
        .map(
            slot ->
                new Device(
                    slot,
                    slot.startsWith(UNASSIGNED)
                        ? Device.ANY
                        : slot.matches("\\d+") ? "/dev/nvidia" + slot : slot))
        .toList();
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    return new Findings(qstat.survey(sinceMs, wanted), null);
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Long, String> jobsBySession = Sessions.jobs();
    return Lineages.jobsOf(processes, ancestor -> jobsBySession.get(ancestor.sessionId()));
  }

  @Override
  public Optional<NodeRecords> nodeRecords() {
    return FigureFiles.of(site, key -> key.rawId() + "." + (requireNonNullElse(key.run(), 0) + 1));
  }

  private static Stream<String> names(String list) {
    return Stream.of(list.split("[\\\\,\"' ]+", -1)).filter(name -> !name.isEmpty());
  }

  /** The hook keeps a file for each job that runs here. */
  private List<Map<String, String>> running() {
    Path folder = site.folder().resolve("pbs-jobs");
    List<Map<String, String>> jobs = new ArrayList<>();
    try {
      for (Path file : Files.isDirectory(folder) ? Disk.list(folder) : List.<Path>of()) {
        try {
          if (!file.toString().endsWith(".ended")) {
            jobs.add(Pairs.parse(new String(Files.readAllBytes(file), UTF_8)));
          }
        } catch (NoSuchFileException hasJustEnded) {
          // Its event follows.
        }
      }
    } catch (IOException e) {
      throw new Failure(folder + " cannot be read (" + Failure.reason(e) + ")", e);
    }
    return jobs.stream()
        .filter(fields -> JOB_ID.matcher(fields.getOrDefault("job", "")).matches())
        .toList();
  }
}
