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
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.schedulers.FigureFiles;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.ProcessAncestry;
import org.gpuacct.schedulers.Site;

/** PBS on one node, which goes by what the hook leaves and asks the server nothing. */
final class PbsNode implements NodeScheduler {

  private static final Pattern CGROUP = Pattern.compile(".*?/pbs_jobs\\.service/jobid/[^/]+");

  /** The slots of GPUs that PBS has only counted start so. */
  private static final String UNASSIGNED = "any-";

  private final Site site;
  private final String cluster = Pbs.cluster();

  PbsNode(Site site) {
    this.site = site;
  }

  @Override
  public List<String> nodeNames() {
    return Stream.concat(
            running().stream().map(fields -> readEvent(fields).node()), Stream.of(HostName.get()))
        .distinct()
        .toList();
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
    // A MoM is not told the submit time.
    AttemptKey key =
        new AttemptKey(
            cluster,
            field.apply("job"),
            Math.max(0, KeyValues.count(field.apply("run_count")) - 1),
            null);
    Attempt attempt =
        Pbs.attempt(
                key,
                field.apply("user"),
                field.apply("account"),
                field.apply("queue"),
                KeyValues.count(field.apply("gpus")),
                KeyValues.count(field.apply("nodes")))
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
                ? IntStream.range(0, KeyValues.count(field.apply("gpus_here")))
                    .mapToObj(i -> UNASSIGNED + key.rawId() + "/" + i)
                    .toList()
                : assigned)
        .startedAt(KeyValues.number(field.apply("start_ms")));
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
                    requireNonNullElse(KeyValues.number(fields.get("start_ms")), 0L),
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
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Long, String> jobsBySession = Sessions.jobs();
    return ProcessAncestry.jobsOf(processes, ancestor -> jobsBySession.get(ancestor.sessionId()));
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
            jobs.add(KeyValues.parse(new String(Files.readAllBytes(file), UTF_8)));
          }
        } catch (NoSuchFileException hasJustEnded) {
          // Its event follows.
        }
      }
    } catch (IOException e) {
      throw new Failure(folder + " cannot be read (" + Failure.reason(e) + ")", e);
    }
    return jobs.stream()
        .filter(fields -> Pbs.JOB_ID.matcher(fields.getOrDefault("job", "")).matches())
        .toList();
  }
}
