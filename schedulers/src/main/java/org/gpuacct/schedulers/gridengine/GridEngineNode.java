package org.gpuacct.schedulers.gridengine;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Leases;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.FigureFiles;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.Site;

/** Grid Engine on one node, where the prolog's leases tell who has which GPU. */
final class GridEngineNode implements NodeScheduler {

  private static final Pattern CGROUP = Pattern.compile(".*?/ocs\\d+\\.[\\d.]+\\.scope");

  private static final Pattern ID = Pattern.compile("(\\d{1,10})(\\.\\d{1,10})?");

  private static final long WANTED_MS = 60_000;

  private final Site site;
  private final Cell cell = Cell.find();

  private final String cluster = cell.cluster();

  private final String node = HostName.get();

  GridEngineNode(Site site) {
    this.site = site;
  }

  @Override
  public List<String> nodeNames() {
    return List.of(node);
  }

  @Override
  public Optional<String> knownCluster() {
    return Optional.of(cluster);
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
            GridEngine.attempt(
                cluster,
                field.apply("job"),
                field.apply("user"),
                field.apply("project"),
                field.apply("queue"),
                uuids.size()),
            uuids)
        .startedAt(KeyValues.number(field.apply("start_ms")));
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
    List<JobFacts> jobs = cell.running(cell.complex(), "*@" + node, id -> !leased(id).isEmpty());
    jobs.forEach(job -> unlisted.remove(job.attempt().label()));
    new OrphanedRuns(cell).end(unlisted);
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

  /** The jobs that hold GPUs on this host by qmaster's count, and were given none. */
  static List<String> unleasedHere(Cell cell) {
    try {
      return cell.listed(cell.complex(), "*@" + HostName.get()).stream()
          .filter(job -> job.attempt().gpuCount() > 0 && leased(job.attempt().label()).isEmpty())
          .map(job -> job.attempt().label())
          .toList();
    } catch (Failure noQmasterAsInAnImage) {
      return List.of();
    }
  }

  private static List<String> leased(String id) {
    return Leases.all().stream()
        .filter(lease -> id.equals(lease.job()))
        .map(Leases.Lease::uuid)
        .toList();
  }
}
