package org.gpuacct.schedulers;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Portion;
import org.jspecify.annotations.Nullable;

/**
 * What one node sees of its scheduler. Calls may block for seconds, and throw a {@link Failure}
 * when the controller cannot be asked. Times are on the wall clock.
 */
public interface NodeScheduler extends AutoCloseable {
  /** The scheduler's names for this host. Test clusters run several nodes on one. */
  List<String> nodeNames();

  /** The cluster's name, if it can be told without waiting for the controller. */
  Optional<String> knownCluster();

  /** Matches the path of a process's cgroup up to the one that holds its job whole. */
  default Optional<Pattern> jobCgroup() {
    return Optional.empty();
  }

  /** Makes sense of what a hook left, without asking anyone. */
  HookEvent readEvent(Map<String, String> fields);

  /**
   * The jobs that hold anything on a node now.
   *
   * @param held those that the node takes to be running
   */
  List<JobFacts> runningOn(String node, List<AttemptKey> held);

  /** The runs of one job that are still on record; none where events tell all that it could. */
  default List<JobFacts> lookUp(AttemptKey key) {
    return List.of();
  }

  /**
   * The GPUs that an attempt holds on a node. Hooks' events wait for the answer.
   *
   * @param attempt as its hook or {@link #runningOn} gave it
   */
  List<Device> devices(String node, Attempt attempt, Clues clues);

  /** Notes how a node's GPUs are numbered now, so that a later change cannot mislead. */
  default void noteNumbering(String node, List<PresentGpu> gpus) {}

  /** Starts to leave events itself, where the scheduler has no hook that can be trusted. */
  default void watch() {}

  /**
   * The ids of the jobs that processes belong to, by process, from facts that no user can forge.
   */
  default Map<Long, String> jobsOf(List<HostProcess> processes) {
    return Map.of();
  }

  /** Whether this host shows, at no cost, that a job which was given its GPUs has lost them. */
  default boolean seemsOver(AttemptKey key) {
    return false;
  }

  /**
   * Whether its controller carries a warning to a job's terminal and output. If not, this node
   * does.
   */
  default boolean isWarnedByController() {
    return false;
  }

  /** Whether any job's processes may be root's, as those in containers are. */
  default boolean runsJobsAsRoot() {
    return false;
  }

  /** Whether GPUs are meant to be used through jobs. */
  default boolean grantsGpus() {
    return true;
  }

  /** Where this node writes its jobs' usage, if nodes do and write-back is on. */
  default Optional<NodeRecords> nodeRecords() {
    return Optional.empty();
  }

  @Override
  default void close() throws IOException {}

  /**
   * A GPU as the scheduler knows it.
   *
   * @param names to try in turn: a device file, a UUID or its start, a PCI address, or a vendor's
   *     variable with a value. Commas join those that must all fit. Empty where it is unknown
   * @param whyUnknown where it has no name
   */
  record Device(String slot, List<String> names, Portion portion, @Nullable String whyUnknown) {
    /** The name of a GPU that the scheduler has only counted, leaving the choice to the job. */
    public static final String ANY = "*";

    public Device(String slot, List<String> names, Portion portion) {
      this(slot, names, portion, null);
    }

    public static Device unknown(String slot, String why) {
      return new Device(slot, List.of(), Portion.WHOLE, why);
    }

    public Device(String slot, String name) {
      this(slot, List.of(name), Portion.WHOLE);
    }

    public boolean isAny() {
      return names.contains(ANY);
    }
  }

  /**
   * What a node knows of an attempt's GPUs without asking the scheduler.
   *
   * @param slots those that its hook named, if one ran
   * @param uuids by slot, where the hook told them too
   * @param gpus all that the node's drivers show
   */
  record Clues(List<String> slots, Map<String, String> uuids, List<PresentGpu> gpus) {}
}
