package org.gpuacct.schedulers.slurm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.schedulers.PresentGpu;

/**
 * Finds a node's list of GPUs from what its slurmd reads: files and processes that only root can
 * change.
 */
final class GpuLists {
  /** The first whole list that was found while a slurmd ran. */
  private record First(long slurmdTicks, GpuList list) {}

  private final Map<String, First> firsts = new HashMap<>();

  /**
   * A slurmd goes by the files as they were at its start, so a later change may not be in force.
   */
  synchronized GpuList of(String node, List<PresentGpu> gpus) {
    Optional<HostProcess> slurmd = Daemons.slurmdOf(node);
    GpuList list = read(node, slurmd, gpus);
    long ticks = slurmd.map(HostProcess::startTicks).orElse(-1L);
    First first = firsts.get(node);
    if (first == null || ticks < 0 || first.slurmdTicks() != ticks || !first.list().isWhole()) {
      firsts.put(node, new First(ticks, list));
      return list;
    }
    return list.equals(first.list()) || !list.isWhole()
        ? list
        : list.agreedWith(
            first.list(),
            "the node's GPUs, or their lines in slurm.conf or gres.conf, have changed since slurmd started; restart it");
  }

  private static GpuList read(String node, Optional<HostProcess> slurmd, List<PresentGpu> gpus) {
    Path file =
        slurmd
            .flatMap(Daemons::confOf)
            .or(SlurmConf::find)
            .orElseThrow(
                () ->
                    new Failure(
                        "no slurm.conf was found; start slurmd, or name the file in SLURM_CONF"));
    try {
      SlurmConf conf = SlurmConf.read(file);
      Path gresFile = file.resolveSibling("gres.conf");
      GresConf gres =
          GresConf.of(Files.exists(gresFile) ? SlurmConf.read(gresFile) : SlurmConf.empty(), node);
      String resources =
          conf.gresOf(node)
              .filter(text -> !text.isEmpty())
              .orElseGet(() -> SlurmNodes.ask(node, "Gres"));
      Optional<AutoDetect> plugin =
          AutoDetect.of(gres.autoDetect(), name -> isInstalled(name, slurmd), gpus);
      return GpuList.of(
          resources,
          gres,
          configured ->
              keptWhole(
                  plugin
                      .map(one -> one.merge(configured, gpus, Daemons::isAtLeast))
                      .orElse(configured),
                  conf));
    } catch (IOException e) {
      throw new Failure("Slurm's configuration cannot be read (" + Failure.reason(e) + ")", e);
    }
  }

  private static boolean isInstalled(String plugin, Optional<HostProcess> slurmd) {
    return slurmd
        .flatMap(daemon -> daemon.library("gres_gpu.so"))
        .map(loaded -> Files.exists(loaded.resolveSibling(plugin)))
        .orElse(true);
  }

  private static List<Gres> keptWhole(List<Gres> gpus, SlurmConf conf) {
    if (conf.last("GresTypes").matches("(?i).*(shard|mps).*")
        && gpus.stream().anyMatch(gpu -> gpu.files().contains(","))
        && !Daemons.isAtLeast("23.02")) {
      throw new Failure(
          "with shard or mps in GresTypes, this Slurm takes each file of a slice for a GPU; take them out, or upgrade Slurm");
    }
    return gpus;
  }
}
