package org.gpuacct.app.pick;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Leases;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;

/** Chooses GPUs for the caller, among those that it can open. */
public final class Picker {
  private final ProbedGpus.Snapshot glance = ProbedGpus.glance();
  private final List<Reading> readings = glance.readings();
  private final List<GpuIdentity> gpus = readings.stream().map(Reading::identity).toList();
  private final HostProcess self = HostProcess.self();

  /**
   * The GPUs that the caller's job was given, or else free ones, which are leased to the holder. A
   * card counts as one where no job can have a tile of it alone.
   */
  public List<GpuIdentity> pick(@Nullable Integer count, Supplier<HostProcess> holder) {
    List<GpuIdentity> given = givenToJob();
    if (given.isEmpty()) {
      List<GpuIdentity> visible = visible();
      return inUnits(
          gpus,
          Leases.take(
              holder.get(), leases -> choose(visible, requireNonNullElse(count, 1), leases)));
    }
    List<String> units = units(given);
    if (count != null && count > units.size()) {
      throw new Failure(
          "this job was given "
              + units.size()
              + " GPUs, not "
              + count
              + "; ask the scheduler for more");
    }
    return inUnits(given, units.subList(0, requireNonNullElse(count, units.size())));
  }

  public static List<String> units(List<GpuIdentity> gpus) {
    return gpus.stream().map(GpuIdentity::unit).distinct().toList();
  }

  public int number(GpuIdentity gpu) {
    if (Vendors.of(visible()).size() > 1) {
      throw new Failure(
          "this host has several vendors' GPUs, so a number does not tell which is meant; use --env");
    }
    int number = Vendors.number(gpu, gpus, System.getenv());
    glance.silent().check(gpu.gpu().vendor(), number);
    return number;
  }

  /** The variables that limit a program to some of them. */
  public Map<String, String> environment(List<GpuIdentity> chosen) {
    return glance.silent().checked(Vendors.limitTo(chosen, gpus, System.getenv()));
  }

  private List<GpuIdentity> visible() {
    return Vendors.visible(gpus, glance.silent().checked(System.getenv()));
  }

  private List<GpuIdentity> givenToJob() {
    Set<Long> ancestors =
        self.lineage().stream().map(HostProcess::parentId).collect(Collectors.toSet());
    List<GpuIdentity> leased =
        inUnits(
            gpus,
            Leases.all().stream()
                .filter(lease -> lease.job() != null && ancestors.contains(lease.processId()))
                .map(Leases.Lease::uuid)
                .toList());
    boolean schedulerChose =
        Schedulers.choseGpus(System.getenv()) && Vendors.limits(gpus, System.getenv());
    return leased.isEmpty() && schedulerChose ? visible() : leased;
  }

  /**
   * One on which the caller's own processes run is taken last. No program uses two vendors' at
   * once, or whole cards beside slices.
   */
  private List<String> choose(List<GpuIdentity> visible, int count, List<Leases.Lease> leases) {
    List<GpuIdentity> free = new ArrayList<>();
    Set<String> taken = new LinkedHashSet<>();
    for (Reading reading :
        readings.stream().sorted(Comparator.comparing(one -> !processes(one).isEmpty())).toList()) {
      GpuIdentity gpu = reading.identity();
      Optional<String> holder =
          leases.stream()
              .filter(lease -> lease.uuid().equals(gpu.unit()))
              .map(Leases.Lease::holder)
              .findFirst()
              .or(() -> otherUser(reading));
      if (visible.contains(gpu)) {
        String label = Units.gpu(gpu.gpu().index(), gpu.gpu().sliceNumber());
        holder.ifPresentOrElse(who -> taken.add("GPU " + label + ": " + who), () -> free.add(gpu));
      }
    }
    List<List<String>> byKind =
        Vendors.of(free).values().stream()
            .flatMap(
                own ->
                    own.stream()
                        .collect(Collectors.partitioningBy(Picker::isLoneSlice))
                        .values()
                        .stream())
            .map(Picker::units)
            .filter(units -> !units.isEmpty())
            .toList();
    int most = byKind.stream().mapToInt(List::size).max().orElse(0);
    if (most < count) {
      throw new Failure(
          (most == 0
                  ? "no GPU is free"
                  : "only "
                      + most
                      + " of "
                      + count
                      + " GPUs"
                      + (byKind.size() > 1 ? " of one kind" : "")
                      + " are free")
              + " on "
              + HostName.get()
              + (taken.isEmpty() ? "" : " (" + String.join("; ", taken) + ")")
              + (Vendors.limits(gpus, System.getenv()) && visible.size() < gpus.size()
                  ? "; unset "
                      + String.join(" and ", Vendors.limitTo(gpus, gpus, System.getenv()).keySet())
                      + ", which hides the others"
                  : "; try again later, or ask for fewer"));
    }
    return byKind.stream()
        .filter(units -> units.size() >= count)
        .findFirst()
        .orElseThrow()
        .subList(0, count);
  }

  private static boolean isLoneSlice(GpuIdentity gpu) {
    return gpu.gpu().slice() != null && gpu.unit().equals(gpu.gpu().uuid());
  }

  /** A process that cannot be seen is someone else's, or in a container. */
  private Optional<String> otherUser(Reading reading) {
    return processes(reading).stream()
        .map(GpuProcess::id)
        .filter(id -> HostProcess.of(id).filter(process -> process.uid() == self.uid()).isEmpty())
        .map(
            id ->
                "process "
                    + id
                    + HostProcess.of(id).map(process -> " of " + process.user()).orElse(""))
        .findFirst();
  }

  private static List<GpuProcess> processes(Reading reading) {
    return requireNonNullElse(reading.processes(), List.of());
  }

  private static List<GpuIdentity> inUnits(List<GpuIdentity> gpus, List<String> units) {
    return gpus.stream().filter(gpu -> units.contains(gpu.unit())).toList();
  }
}
