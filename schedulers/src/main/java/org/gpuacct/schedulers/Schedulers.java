package org.gpuacct.schedulers;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.schedulers.gridengine.GridEngine;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.htcondor.HtCondor;
import org.gpuacct.schedulers.local.Local;
import org.gpuacct.schedulers.pbs.Pbs;
import org.gpuacct.schedulers.slurm.Slurm;
import org.jspecify.annotations.Nullable;

/** The schedulers that gpuacct knows. */
public final class Schedulers {
  /**
   * A scheduler's entry points.
   *
   * @param present whether this host is part of such a cluster
   * @param trial null where no job can be submitted
   * @param currentJob the id of the job that an environment belongs to
   * @param history reads a file of its past jobs; null where it keeps none
   * @param choosesGpus whether it can give a job particular GPUs; if not, gpuacct's hook does
   */
  public record Kind(
      String name,
      BooleanSupplier present,
      Function<Site, Scheduler> connect,
      Hooks hooks,
      @Nullable TrialJob trial,
      Function<Map<String, String>, Optional<String>> currentJob,
      @Nullable Consumer<HistoryFile> history,
      boolean choosesGpus,
      Phrasebook phrases) {}

  /** In the order in which they are looked for. The last is always present. */
  private static final List<Kind> ALL =
      List.of(Slurm.KIND, Pbs.KIND, HtCondor.KIND, GridEngine.KIND, Local.KIND);

  private Schedulers() {}

  public static List<String> names() {
    return ALL.stream().map(Kind::name).toList();
  }

  public static Optional<Kind> named(String name) {
    return ALL.stream().filter(kind -> kind.name().equalsIgnoreCase(name)).findFirst();
  }

  /** Slurm's goes by the name of its program too. */
  public static Optional<Consumer<HistoryFile>> historyNamed(String name) {
    return (name.equals("sacct") ? Optional.of(Slurm.KIND) : named(name))
        .flatMap(kind -> Optional.ofNullable(kind.history()));
  }

  public static Kind detect() {
    return ALL.stream().filter(kind -> kind.present().getAsBoolean()).findFirst().orElseThrow();
  }

  public static Optional<String> currentJob(Map<String, String> environment) {
    return ALL.stream().flatMap(kind -> kind.currentJob().apply(environment).stream()).findFirst();
  }

  /** Those of the scheduler whose job an environment belongs to, or else those for none. */
  public static Phrasebook phrases(Map<String, String> environment) {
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
}
