package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.NodeScheduler;
import org.jspecify.annotations.Nullable;

/**
 * A node's GPUs in slurmd's order. Slurm's numbers are positions in this list, and neither minor
 * numbers nor the driver's indexes.
 *
 * @param whyUnknown for a position that it lacks, or that has no files
 * @param areShared whether a job may hold only a part of one, of which its hook says nothing
 */
record GpuList(
    List<Entry> entries,
    boolean isWhole,
    String whyUnknown,
    boolean hasSeveralTypes,
    boolean areShared) {
  private static final List<String> SHARED_KINDS = List.of("shard", "mps");

  /**
   * One GPU.
   *
   * @param files with commas between them; a slice has several
   * @param parts into how many it is cut, by each kind of sharing
   */
  record Entry(String files, Map<String, Integer> parts) {
    static final Entry UNKNOWN = new Entry("", Map.of());
  }

  /**
   * Works the list out as slurmd does.
   *
   * @param resources the node's {@code Gres} in slurm.conf
   * @param detect completes and sorts the configured GPUs, or throws a {@link Failure}
   */
  static GpuList of(String resources, GresConf conf, UnaryOperator<List<Gres>> detect) {
    List<Entry> entries = new ArrayList<>();
    String whyUnknown =
        "Slurm has handed out more GPUs than the node's Gres in slurm.conf has; restart slurmd";
    try {
      List<Gres> gpus =
          detect.apply(conf.gpus(resources)).stream()
              .filter(gpu -> !gpu.files().isEmpty())
              .toList();
      int count = Gres.total(resources, Grant.WHOLE);
      if (gpus.size() != count) {
        throw new Failure(
            "gres.conf and the drivers name "
                + gpus.size()
                + " of the node's "
                + Units.count(count, "GPU")
                + "; give each a File there, or set AutoDetect and check that the driver shows them all");
      }
      Map<String, List<Integer>> parts = new HashMap<>();
      SHARED_KINDS.forEach(kind -> parts.put(kind, conf.parts(kind, resources, gpus)));
      for (Gres gpu : gpus) {
        Map<String, Integer> own = new HashMap<>();
        parts.forEach((kind, counts) -> own.put(kind, counts.get(entries.size())));
        entries.add(new Entry(gpu.files(), own));
      }
    } catch (Failure e) {
      whyUnknown = Failure.reason(e);
    }
    return new GpuList(
        entries,
        entries.size() == Gres.total(resources, Grant.WHOLE),
        whyUnknown,
        Gres.counts(resources, Grant.WHOLE).size() > 1,
        SHARED_KINDS.stream().anyMatch(kind -> Gres.total(resources, kind) > 0));
  }

  /** What holds whichever of the two slurmd goes by. */
  GpuList agreedWith(GpuList other, String why) {
    return new GpuList(
        IntStream.range(0, entries.size())
            .mapToObj(i -> entries.get(i).equals(other.entry(i)) ? entries.get(i) : Entry.UNKNOWN)
            .toList(),
        false,
        why,
        hasSeveralTypes || other.hasSeveralTypes,
        areShared || other.areShared);
  }

  boolean mayBeShared(String position) {
    Entry entry = entry(Integer.parseInt(position));
    return areShared
        && (entry.files().isEmpty()
            || entry.parts().values().stream().anyMatch(count -> count > 0));
  }

  /** Takes the GPU's UUID, if slurmd itself has told it. */
  NodeScheduler.Device at(Grant grant, @Nullable String uuid) {
    Entry entry = entry(Integer.parseInt(grant.position()));
    String name = uuid != null ? uuid : entry.files();
    int all =
        grant.kind().equals(Grant.WHOLE)
            ? grant.parts()
            : entry.parts().getOrDefault(grant.kind(), 0);
    // A part of unknown size must not be credited with the whole GPU.
    return name.isEmpty() || all == 0
        ? NodeScheduler.Device.unknown(grant.position(), whyUnknown)
        : new NodeScheduler.Device(
            grant.position(),
            List.of(name),
            new Portion(Math.min(1, (double) grant.parts() / all), 0, 1));
  }

  private Entry entry(int position) {
    return position < entries.size() ? entries.get(position) : Entry.UNKNOWN;
  }
}
