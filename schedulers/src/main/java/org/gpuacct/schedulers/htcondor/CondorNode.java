package org.gpuacct.schedulers.htcondor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.ProcessAncestry;
import org.gpuacct.schedulers.Site;

/** HTCondor on one node, which asks only its own startd. */
final class CondorNode implements NodeScheduler {

  private static final Pattern CGROUP = Pattern.compile(".*?/htcondor/[^/]+");

  private final String pool;
  private final Path addressFile;
  private final String node = HostName.get();
  private final Map<String, List<String>> names = new HashMap<>();
  private final Sandboxes sandboxes;

  private final Optional<UsageAds> ads;

  private CondorNode(Site site) throws IOException {
    pool = CondorCommands.SYSTEM.pool();
    addressFile = Path.of(CondorCommands.SYSTEM.setting("STARTD_ADDRESS_FILE"));
    sandboxes = new Sandboxes(site.events(), () -> Slot.all(addressFile));
    Path slotsFile = UsageAds.slotsFile(site);
    ads =
        site.writeBack() ? Optional.of(new UsageAds(slotsFile, sandboxes, pool)) : Optional.empty();
    if (!site.writeBack() && Files.exists(slotsFile)) {
      Files.write(slotsFile, new byte[0]);
    }
  }

  static CondorNode connect(Site site) {
    try {
      return new CondorNode(site);
    } catch (IOException e) {
      throw new Failure(
          "HTCondor's jobs cannot be watched (" + Failure.reason(e) + "); run this as root", e);
    }
  }

  @Override
  public List<String> nodeNames() {
    return List.of(node);
  }

  @Override
  public Optional<String> knownCluster() {
    return Optional.of(pool);
  }

  @Override
  public void watch() {
    sandboxes.start(ads.isPresent() ? UsageAds::prefill : Sandboxes.Listener.NONE);
    ads.ifPresent(UsageAds::start);
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(CGROUP);
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    Slot slot = new Slot(fields);
    return new HookEvent(
            HookEvent.Kind.RELEASE.name().equals(fields.get("kind"))
                ? HookEvent.Kind.RELEASE
                : HookEvent.Kind.GRANT,
            node,
            slot.attempt(pool).orElseThrow(() -> new Failure("it names no HTCondor job")),
            slot.gpus())
        .startedAt(slot.startMs());
  }

  @Override
  public List<JobFacts> runningOn(String name, List<AttemptKey> held) {
    return slots()
        .flatMap(
            slot ->
                slot
                    .attempt(pool)
                    .map(
                        attempt ->
                            new JobFacts(attempt, "", JobState.RUNNING, slot.startMs(), null))
                    .stream())
        .toList();
  }

  @Override
  public List<Device> devices(String name, Attempt attempt, Clues clues) {
    Stream<String> ids =
        !clues.slots().isEmpty()
            ? clues.slots().stream()
            : slots()
                .filter(
                    slot ->
                        slot.attempt(pool)
                            .filter(other -> other.key().agreesWith(attempt.key()))
                            .isPresent())
                .flatMap(slot -> slot.gpus().stream());
    return ids.map(gpu -> new Device(gpu, names(gpu.split(" ", 2)[0]), Slot.portion(gpu))).toList();
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Path, Slot> current = sandboxes.current();
    Map<Long, String> jobsByStarter = new HashMap<>();
    current.forEach((sandbox, slot) -> jobsByStarter.put(Starter.processId(sandbox), slot.jobId()));
    Map<Long, String> jobs =
        new HashMap<>(
            ProcessAncestry.jobsOf(processes, ancestor -> jobsByStarter.get(ancestor.id())));
    // Docker's daemon starts a job's container, in its sandbox, which only its owner can enter.
    ProcessAncestry.jobsOf(
            processes.stream().filter(process -> !jobs.containsKey(process.id())).toList(),
            ancestor ->
                current.entrySet().stream()
                    .filter(job -> ancestor.worksIn(job.getKey()))
                    .map(job -> job.getValue().jobId())
                    .findFirst()
                    .orElse(null))
        .forEach(jobs::putIfAbsent);
    return jobs;
  }

  @Override
  public Optional<NodeRecords> nodeRecords() {
    return ads.map(usage -> usage);
  }

  @Override
  public void close() throws IOException {
    sandboxes.close();
    if (ads.isPresent()) {
      ads.get().close();
    }
  }

  /** An event may have waited for so long that the startd is gone, and the id may do. */
  private List<String> names(String id) {
    try {
      return names.computeIfAbsent(id, _ -> Slot.names(addressFile, id));
    } catch (Failure e) {
      if (id.contains("-")) {
        return List.of(id);
      }
      throw e;
    }
  }

  /** A startd that stops takes its address file and its jobs along. */
  private Stream<Slot> slots() {
    return Files.exists(addressFile)
        ? Slot.all(addressFile).stream().filter(slot -> !slot.gpus().isEmpty())
        : Stream.of();
  }
}
