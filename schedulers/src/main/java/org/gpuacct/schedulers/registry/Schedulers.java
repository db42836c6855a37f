package org.gpuacct.schedulers.registry;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Platform;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.gridengine.GridEngine;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.htcondor.HtCondor;
import org.gpuacct.schedulers.kubernetes.Kubernetes;
import org.gpuacct.schedulers.local.Local;
import org.gpuacct.schedulers.pbs.Pbs;
import org.gpuacct.schedulers.slurm.NodeEvents;
import org.gpuacct.schedulers.slurm.Slurm;
import org.jspecify.annotations.Nullable;

/** The schedulers that gpuacct knows. */
public final class Schedulers {

  /** In the order in which they are looked for. The last is always present. */
  private static final List<SchedulerKind> ALL =
      List.of(Slurm.KIND, Pbs.KIND, HtCondor.KIND, GridEngine.KIND, Kubernetes.KIND, Local.KIND);

  private Schedulers() {}

  public static List<String> names() {
    return ALL.stream().map(SchedulerKind::name).toList();
  }

  public static Optional<SchedulerKind> named(String name) {
    return ALL.stream().filter(kind -> kind.name().equalsIgnoreCase(name)).findFirst();
  }

  /** Slurm's goes by the name of its program too. */
  public static Optional<Consumer<HistoryFile>> historyNamed(String name) {
    return (name.equals("sacct") ? Optional.of(Slurm.KIND) : named(name))
        .flatMap(kind -> Optional.ofNullable(kind.history()));
  }

  public static SchedulerKind detect() {
    return ALL.stream().filter(kind -> kind.present().getAsBoolean()).findFirst().orElseThrow();
  }

  public static Platform platform() {
    return Kubernetes.PLATFORM;
  }

  public static Optional<Platform> platformOf(SchedulerKind kind) {
    return Optional.of(platform()).filter(_ -> kind.name().equals(Kubernetes.NAME));
  }

  /** As it is in gpuacct's own pods, and under `kubectl gpuacct`. */
  public static boolean isPlatformChosen() {
    return Kubernetes.NAME.equalsIgnoreCase(System.getenv("GPUACCT_SCHEDULER"));
  }

  /** Whether this host has no scheduler, and its user can sign in to the platform. */
  public static boolean isPlatformAllThereIs() {
    return platform().hasUsersFiles() && detect().name().equals(Local.KIND.name());
  }

  public static Optional<String> currentJob(Map<String, String> environment) {
    return ALL.stream().flatMap(kind -> kind.currentJob().apply(environment).stream()).findFirst();
  }

  /** Those of the scheduler whose job an environment belongs to, or else those for none. */
  public static SchedulerSyntax phrases(Map<String, String> environment) {
    return ALL.stream()
        .filter(kind -> kind.currentJob().apply(environment).isPresent())
        .findFirst()
        .orElse(ALL.getLast())
        .phrases();
  }

  /** Whether an environment belongs to a job whose scheduler chooses its GPUs. */
  public static boolean choseGpus(Map<String, String> environment) {
    return ALL.stream()
        .anyMatch(kind -> kind.choosesGpus() && kind.currentJob().apply(environment).isPresent());
  }

  /** Only Slurm keeps a history of its nodes. See {@link NodeEvents#read}. */
  public static Map<String, List<CapacitySpell>> nodeEvents(
      TextInput input, FileHints hints, @Nullable Long sinceMs) {
    return NodeEvents.read(input, hints, sinceMs);
  }
}
