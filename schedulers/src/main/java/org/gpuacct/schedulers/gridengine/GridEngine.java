package org.gpuacct.schedulers.gridengine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.SchedulerNode;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.core.host.Leases;
import org.gpuacct.schedulers.FigureFiles;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.Pairs;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.local.Local;

/** Grid Engine, which only counts GPUs. gpuacct's prolog hands them out, as leases. */
public final class GridEngine implements Scheduler {
  public static final Schedulers.Kind KIND =
      new Schedulers.Kind(
          "gridengine",
          () ->
              Files.exists(Cell.find().common("act_qmaster")) && Cell.find().programs().isPresent(),
          GridEngine::new,
          new GridEngineSetup(),
          new GridEngineTrial(),
          GridEngine::currentJob,
          file -> AccountingHistory.read(file),
          /* choosesGpus= */ false,
          new Phrasebook(
              "-l gpu={n}",
              "-pe smp {n}, or your site's parallel environment",
              "",
              "qrls -h us {job}",
              "qdel {job}",
              List.of()));

  private static final Pattern CGROUP = Pattern.compile(".*?/ocs\\d+\\.[\\d.]+\\.scope");

  private static final Pattern ID = Pattern.compile("(\\d{1,10})(\\.\\d{1,10})?");

  /** qstat also lists a job as running while a prolog is sending it back to the queue. */
  private static final long SETTLED_MS = 5_000;

  private static final long WANTED_MS = 60_000;

  private final Site site;
  private final Cell cell = Cell.find();
  private final String cluster =
      cell.read("cluster_name").isEmpty() ? cell.name() : cell.read("cluster_name");
  private final String node = Local.hostName();
  private final Accounting accounting =
      new Accounting(
          cell.common(
              Files.exists(cell.common("accounting.jsonl")) ? "accounting.jsonl" : "accounting"),
          cluster);

  private final Submissions submissions = new Submissions(cell);
  private final ExecHosts hosts = new ExecHosts(cell);

  private GridEngine(Site site) {
    this.site = site;
  }

  /** Outside an array, the task is missing, 0 or {@code undefined}. */
  static String id(String job, String task) {
    return Pairs.count(task) > 0 ? job + "." + task : job;
  }

  /** An id without its task. */
  static String jobNumber(String id) {
    return id.split("\\.", 2)[0];
  }

  /** Grid Engine counts no runs and renews the submit time, so only their times tell runs apart. */
  static Attempt attempt(
      String cluster, String id, String user, String project, String queue, int gpus) {
    return new Attempt(
        new AttemptKey(cluster, id, null, null),
        id,
        id.contains(".") ? jobNumber(id) : null,
        user,
        project.isEmpty() || project.equals("NONE") ? null : project,
        queue.isEmpty() ? null : queue,
        gpus,
        0);
  }

  private static Optional<String> currentJob(Map<String, String> environment) {
    return Optional.ofNullable(environment.get("JOB_ID"))
        .filter(_ -> environment.containsKey("SGE_JOB_SPOOL_DIR"))
        .map(job -> id(job, environment.getOrDefault("SGE_TASK_ID", "")));
  }

  @Override
  public List<String> nodeNames() {
    return List.of(node);
  }

  @Override
  public String cluster() {
    return cluster;
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return hosts.withGpus(complex());
  }

  @Override
  public Phrasebook phrases() {
    return KIND.phrases();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(
        new GridEngineControl(
            cell,
            id ->
                submissions.fresh(
                    running(complex(), "*", id::equals).stream()
                        .filter(job -> job.attempt().label().equals(id))
                        .toList())));
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(CGROUP);
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
    if (!ID.matcher(field.apply("job")).matches()) {
      throw new Failure("it names no Grid Engine job");
    }
    List<String> uuids = List.of(field.apply("gpus").split(",", -1));
    return new HookEvent(
            field.apply("kind").equals("prolog") ? HookEvent.Kind.GRANT : HookEvent.Kind.RELEASE,
            node,
            attempt(
                cluster,
                field.apply("job"),
                field.apply("user"),
                field.apply("project"),
                field.apply("queue"),
                uuids.size()),
            uuids)
        .startedAt(Pairs.number(field.apply("start_ms")));
  }

  @Override
  public List<JobFacts> runningOn(String name, List<AttemptKey> held) {
    if (!name.equals(node)) {
      return List.of();
    }
    Set<String> unlisted =
        Leases.all().stream()
            .flatMap(lease -> Stream.ofNullable(lease.job()))
            .collect(Collectors.toCollection(HashSet::new));
    List<JobFacts> jobs = running(complex(), "*@" + node, id -> !leased(id).isEmpty());
    jobs.forEach(job -> unlisted.remove(job.attempt().label()));
    new Leftovers(cell).end(unlisted);
    return jobs;
  }

  /**
   * The slots are the job's own, so that they stay the same if it is found before its prolog ends.
   */
  @Override
  public List<Device> devices(String name, Attempt attempt, Clues clues) {
    String id = attempt.key().rawId();
    List<String> names =
        clues.slots().isEmpty() || clues.slots().getFirst().contains("/")
            ? leased(id)
            : clues.slots();
    if (names.isEmpty()) {
      names =
          Collections.nCopies(
              clues.slots().isEmpty() ? attempt.gpuCount() : clues.slots().size(), Device.ANY);
    }
    List<String> sorted = names.stream().sorted().toList();
    return IntStream.range(0, sorted.size())
        .mapToObj(i -> new Device(id + "/" + i, sorted.get(i)))
        .toList();
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    GpuComplex complex = complex();
    Set<String> wantedIds = wanted.stream().map(AttemptKey::rawId).collect(Collectors.toSet());
    List<JobFacts> facts = new ArrayList<>();
    String missing = null;
    try {
      facts.addAll(accounting.endedSince(sinceMs, complex));
    } catch (NoSuchFileException noJobHasEnded) {
      // Or the cell keeps no accounting, and its jobs end with no state.
    } catch (IOException e) {
      missing = Failure.reason(e);
    }
    facts.addAll(submissions.remembered(running(complex, "*", wantedIds::contains)));
    return new Findings(facts, missing);
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    return Shepherds.jobsOf(processes);
  }

  /**
   * A shepherd that is killed runs no epilog, and its leases end with it. And where qmaster sends a
   * job that finds no GPU, it may take another for gone.
   */
  @Override
  public boolean seemsOver(AttemptKey key) {
    return leased(key.rawId()).isEmpty()
        || Clocks.SYSTEM.wallMs() - site.folder().resolve("wanted").toFile().lastModified()
            < WANTED_MS;
  }

  @Override
  public Optional<NodeRecords> nodeRecords() {
    return FigureFiles.of(site, AttemptKey::rawId);
  }

  private GpuComplex complex() {
    return GpuComplex.parse(cell.run("qconf", "-sc").outOrFail());
  }

  /** The jobs that hold GPUs on this host by qmaster's count, and were given none. */
  static List<String> unleasedHere(Cell cell) {
    try {
      GpuComplex complex = GpuComplex.parse(cell.run("qconf", "-sc").outOrFail());
      return listed(cell, "", complex, "*@" + Local.hostName()).stream()
          .filter(job -> job.attempt().gpuCount() > 0 && leased(job.attempt().label()).isEmpty())
          .map(job -> job.attempt().label())
          .toList();
    } catch (Failure noQmasterAsInAnImage) {
      return List.of();
    }
  }

  /** Of a parallel job, only the slots in those queues count. */
  private static List<JobFacts> listed(
      Cell cell, String cluster, GpuComplex complex, String queues) {
    return QstatXml.parse(
        cell.run("qstat", "-xml", "-u", "*", "-s", "rs", "-r", "-g", "dt", "-q", queues)
            .outOrFail(),
        cluster,
        complex);
  }

  private List<JobFacts> running(GpuComplex complex, String queues, Predicate<String> hasStarted) {
    long settledMs = Clocks.SYSTEM.wallMs() - SETTLED_MS;
    return listed(cell, cluster, complex, queues).stream()
        .filter(
            job ->
                hasStarted.test(job.attempt().label())
                    || (job.attempt().gpuCount() > 0 && job.startMs() < settledMs))
        .toList();
  }

  private static List<String> leased(String id) {
    return Leases.all().stream()
        .filter(lease -> id.equals(lease.job()))
        .map(Leases.Lease::uuid)
        .toList();
  }
}
