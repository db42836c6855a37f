package org.gpuacct.cli.pick;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.core.host.Leases;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendors;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.local.Local;
import org.jspecify.annotations.Nullable;

/** Chooses GPUs for the caller, among those that it can open. */
public final class Picker {
  private final List<Reading> readings = ProbedGpus.glance();
  private final List<Gpu> gpus = readings.stream().map(Reading::gpu).toList();
  private final HostProcess self = HostProcess.self();

  /**
   * The GPUs that the caller's job was given, or else free ones, which are leased to the holder.
   */
  public List<Gpu> pick(@Nullable Integer count, Supplier<HostProcess> holder) {
    List<Gpu> given = givenToJob();
    if (given.isEmpty()) {
      List<Gpu> visible = Vendors.visible(gpus, System.getenv());
      return withUuids(
          Leases.take(
              holder.get(), leases -> choose(visible, requireNonNullElse(count, 1), leases)));
    }
    if (count != null && count > given.size()) {
      throw new Failure(
          "this job was given "
              + given.size()
              + " GPUs, not "
              + count
              + "; ask the scheduler for more");
    }
    return given.subList(0, requireNonNullElse(count, given.size()));
  }

  public int number(Gpu gpu) {
    return Vendors.number(gpu, gpus, System.getenv());
  }

  private List<Gpu> givenToJob() {
    Set<Long> ancestors =
        self.lineage().stream().map(HostProcess::parentId).collect(Collectors.toSet());
    List<Gpu> leased =
        withUuids(
            Leases.all().stream()
                .filter(lease -> lease.job() != null && ancestors.contains(lease.processId()))
                .map(Leases.Lease::uuid)
                .toList());
    boolean schedulerChose =
        Schedulers.choseGpus(System.getenv())
            && System.getenv(Vendors.visibilityVariable()) != null;
    return leased.isEmpty() && schedulerChose ? Vendors.visible(gpus, System.getenv()) : leased;
  }

  /** One on which the caller's own processes run is taken last. */
  private List<String> choose(List<Gpu> visible, int count, List<Leases.Lease> leases) {
    List<String> free = new ArrayList<>();
    List<String> taken = new ArrayList<>();
    for (Reading reading :
        readings.stream().sorted(Comparator.comparing(one -> !processes(one).isEmpty())).toList()) {
      Gpu gpu = reading.gpu();
      Optional<String> holder =
          leases.stream()
              .filter(lease -> lease.uuid().equals(gpu.uuid()))
              .map(Leases.Lease::holder)
              .findFirst()
              .or(() -> stranger(reading));
      if (visible.contains(gpu)) {
        holder.ifPresentOrElse(
            who -> taken.add("GPU " + gpu.index() + ": " + who), () -> free.add(gpu.uuid()));
      }
    }
    if (free.size() < count) {
      throw new Failure(
          (free.isEmpty()
                  ? "no GPU is free"
                  : "only " + free.size() + " of " + count + " GPUs are free")
              + " on "
              + Local.hostName()
              + (taken.isEmpty() ? "" : " (" + String.join("; ", taken) + ")")
              + (visible.size() < gpus.size()
                  ? "; unset " + Vendors.visibilityVariable() + ", which hides the others"
                  : "; try again later, or ask for fewer"));
    }
    return free.subList(0, count);
  }

  /** A process that cannot be seen is someone else's, or in a container. */
  private Optional<String> stranger(Reading reading) {
    return processes(reading).stream()
        .filter(id -> HostProcess.of(id).filter(process -> process.uid() == self.uid()).isEmpty())
        .map(
            id ->
                "process "
                    + id
                    + HostProcess.of(id).map(process -> " of " + process.user()).orElse(""))
        .findFirst();
  }

  private static List<Long> processes(Reading reading) {
    return requireNonNullElse(reading.processIds(), List.of());
  }

  private List<Gpu> withUuids(List<String> uuids) {
    return gpus.stream().filter(gpu -> uuids.contains(gpu.uuid())).toList();
  }
}
