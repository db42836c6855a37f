package org.gpuacct.schedulers.slurm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.PresentGpu;

/**
 * Finds a node's list of GPUs from what its slurmd reads: files and processes that only root can
 * change.
 */
final class GpuLists {
  /** A process's start is known only to the second. */
  private static final int START_SECONDS = 2;

  /** A configless slurmd writes its own copy once the controller answers. */
  private static final int FETCH_SECONDS = 30;

  /** The first whole list that was found while a slurmd ran. */
  private record FirstList(long slurmdTicks, GpuList list) {}

  private final Map<String, FirstList> firsts = new HashMap<>();

  /**
   * A slurmd goes by the files as they were at its start, so a later change may not be in force.
   */
  synchronized GpuList of(String node, List<PresentGpu> gpus) {
    Optional<HostProcess> slurmd = Daemons.slurmdOf(node);
    GpuList list = read(node, slurmd, gpus);
    long ticks = slurmd.map(HostProcess::startTicks).orElse(-1L);
    FirstList first = firsts.get(node);
    if (first == null || ticks < 0 || first.slurmdTicks() != ticks || !first.list().isWhole()) {
      firsts.put(node, new FirstList(ticks, list));
      return list;
    }
    return list.equals(first.list()) || !list.isWhole()
        ? list
        : list.agreedWith(
            first.list(),
            "the node's GPUs, or their lines in slurm.conf or gres.conf, have changed since slurmd started; restart it");
  }

  /** Makes the list of a new slurmd the one to go by, before any job needs it. */
  synchronized void note(String node, List<PresentGpu> gpus) {
    FirstList first = firsts.get(node);
    if (Daemons.slurmdOf(node)
        .filter(
            slurmd ->
                first == null
                    || first.slurmdTicks() != slurmd.startTicks()
                    || !first.list().isWhole())
        .isPresent()) {
      try {
        of(node, gpus);
      } catch (Failure aJobWillNameTheCause) {
        firsts.remove(node);
      }
    }
  }

  /** A file of the node's gres.conf that was written after its slurmd had started. */
  static Optional<Path> editedSinceStart(String node) throws IOException {
    Optional<HostProcess> slurmd = Daemons.slurmdOf(node);
    Instant start =
        slurmd
            .flatMap(one -> ProcessHandle.of(one.id()))
            .flatMap(one -> one.info().startInstant())
            .orElse(null);
    if (start == null) {
      return Optional.empty();
    }
    Path conf = confOf(slurmd);
    Instant read = start.plusSeconds(conf.equals(SlurmConf.CACHED) ? FETCH_SECONDS : START_SECONDS);
    for (Path file : gresBeside(conf).files()) {
      if (Files.getLastModifiedTime(file).toInstant().isAfter(read)) {
        return Optional.of(file);
      }
    }
    return Optional.empty();
  }

  private static Path confOf(Optional<HostProcess> slurmd) {
    return slurmd
        .flatMap(Daemons::confOf)
        .or(SlurmConf::find)
        .orElseThrow(
            () ->
                new Failure(
                    "no slurm.conf was found; start slurmd, or name the file in SLURM_CONF"));
  }

  private static SlurmConf gresBeside(Path conf) throws IOException {
    Path file = conf.resolveSibling("gres.conf");
    return Files.exists(file) ? SlurmConf.read(file) : SlurmConf.empty();
  }

  private static GpuList read(String node, Optional<HostProcess> slurmd, List<PresentGpu> gpus) {
    Path file = confOf(slurmd);
    try {
      SlurmConf conf = SlurmConf.read(file);
      GresConf gres = GresConf.of(gresBeside(file), node);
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
