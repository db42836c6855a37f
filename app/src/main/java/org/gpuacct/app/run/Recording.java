package org.gpuacct.app.run;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Sampler;
import org.gpuacct.agent.sampler.SamplingLoop;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.app.config.Config;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbeMain;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.probe.SilentCards;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.JobMeter;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.samples.SampledJob;

/** The agent's sampler, on the GPUs that this process can see, with its samples kept in memory. */
public final class Recording implements AutoCloseable {
  private final Timeline timeline = new Timeline(Clocks.SYSTEM);
  private final Map<String, List<Sample>> samplesByUuid = new HashMap<>();
  private final List<GpuIdentity> identities;
  private final List<Gpu> gpus;

  private final SamplingLoop sampling;
  private final long startMs;
  private final JobMeter meter;
  private final OtherProcesses others;

  private final List<GpuFault> faults = new ArrayList<>();
  private HostUsage host = HostUsage.NONE;

  private Recording(
      ProbedGpus source,
      long intervalMs,
      BiFunction<List<GpuIdentity>, SilentCards, List<GpuIdentity>> choice) {
    Sampler sampler = new Sampler(timeline, intervalMs);
    List<Reading> first = source.read(ReadDepth.FULL);
    if (first.isEmpty()) {
      throw new Failure(
          "no GPU can be read, so the command was not started; `gpuacct doctor` says why");
    }
    if (source.lastingFaults().stream()
        .anyMatch(fault -> fault.kind() == GpuFault.Kind.UNREADABLE)) {
      Log.say("what cannot be read now is left out of the report");
    }
    identities = choice.apply(first.stream().map(Reading::identity).toList(), source.silentCards());
    others = new OtherProcesses(first);
    gpus = identities.stream().map(GpuIdentity::gpu).toList();
    keep(sampler.add(first), List.of());
    sampling =
        new SamplingLoop(
            source,
            sampler,
            new KnownGpus(),
            timeline,
            look -> {
              keep(look.series(), look.faults());
              others.note(look.readings(), timeline.nowMs());
              measureHost();
            });
    startMs = timeline.nowMs();
    others.note(first, startMs);
    meter = new JobMeter(startMs, JobMeter.hostCores());
    sampling.cutAt(startMs);
    sampling.start();
  }

  /** Takes what chooses among the GPUs that can be read. */
  public static Recording start(
      Config config, BiFunction<List<GpuIdentity>, SilentCards, List<GpuIdentity>> choice) {
    return new Recording(
        ProbedGpus.forCommand(Clocks.SYSTEM, Vendors.exporter(config.exporter())),
        config.intervalMs(),
        choice);
  }

  /** In the order of the report's rows. */
  public List<GpuIdentity> gpus() {
    return identities;
  }

  public SampledJob finish(String name, JobState state) {
    long endMs = timeline.nowMs();
    sampling.cutAt(endMs);
    sampling.awaitDelivered(endMs);
    List<List<Sample>> samples =
        gpus.stream().map(gpu -> Sample.within(samplesOf(gpu), startMs, endMs)).toList();
    List<HeldGpu> held =
        IntStream.range(0, gpus.size())
            .mapToObj(
                i ->
                    HeldGpu.of(
                        HostName.get(), gpus.get(i), endMs - startMs, Usage.of(samples.get(i))))
            .toList();
    JobHeading heading =
        JobHeading.standalone(
            "run-" + ProcessHandle.current().pid(),
            name,
            System.getProperty("user.name"),
            state,
            startMs,
            endMs);
    return new SampledJob(
        JobReport.of(
                heading,
                held,
                Summary.NONE,
                gpus.stream()
                    .mapToLong(gpu -> Usage.weighted(others.ms(gpu.uuid(), endMs), gpu.share()))
                    .sum(),
                faults(),
                List.of())
            .reviewed(hosts(), List.of(), List.of()),
        samples::get);
  }

  @Override
  public void close() {
    sampling.close();
  }

  private synchronized List<FaultReport> faults() {
    return faults.stream()
        .filter(fault -> fault.gpu() != null && gpus.contains(fault.gpu()))
        .map(fault -> FaultReport.of(HostName.get(), fault))
        .toList();
  }

  private synchronized void keep(List<Batch.Series> completed, List<GpuFault> met) {
    for (GpuFault fault : met) {
      faults.removeIf(told -> told.lastingUntil(fault.untilMs()).equals(fault));
      faults.add(fault);
    }
    completed.forEach(
        series ->
            samplesByUuid
                .computeIfAbsent(series.gpu().uuid(), _ -> new ArrayList<>())
                .addAll(series.samples()));
  }

  /** The probe may be started anew at any time, and is known by its arguments. */
  private synchronized void measureHost() {
    List<HostProcess> processes =
        ProcessHandle.current()
            .descendants()
            .flatMap(process -> HostProcess.of(process.pid()).stream())
            .filter(process -> !process.arguments().contains(ProbeMain.class.getName()))
            .toList();
    host =
        meter.look(processes, OptionalLong.empty(), timeline.nowMs()).map(host::plus).orElse(host);
  }

  private synchronized List<HostReport> hosts() {
    return host.measuredMs() == 0
        ? List.of()
        : List.of(HostReport.of(HostName.get(), host, JobMeter.hostCores()));
  }

  private synchronized List<Sample> samplesOf(Gpu gpu) {
    return List.copyOf(samplesByUuid.getOrDefault(gpu.uuid(), List.of()));
  }
}
