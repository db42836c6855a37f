package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.PhaseReport;
import org.gpuacct.reports.PolicyEvent;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.output.Table;

/** One job: a summary, and a row for each GPU. */
public final class JobView {

  private static final int EVENTS_SHOWN = 10;
  private static final int PHASES_SHOWN = 30;
  private static final int TEXT_WIDTH = 100;

  private final int textWidth;

  private JobView(int textWidth) {
    this.textWidth = textWidth;
  }

  public static String render(JobReport job, Format format, int width) {
    return switch (format) {
      case TABLE ->
          summary(job)
              + (job.gpus().isEmpty() ? "" : "\n" + GpuReport.table().render(job.gpus()))
              + hosts(job)
              + phases(job)
              + details(job)
              + new JobView(textWidth(width)).sections(job);
      case JSON -> Json.write(job);
      case CSV -> csv(job);
    };
  }

  private static String summary(JobReport job) {
    String id = job.job() + (job.attempt() > 1 ? ", attempt " + job.attempt() : "");
    String owner =
        job.user()
            + (job.account() == null ? "" : ", account " + job.account())
            + (job.partition() == null ? "" : ", partition " + job.partition());
    Double busySeconds = job.busyGpuSeconds();
    double stalledSeconds = requireNonNullElse(job.stalledGpuSeconds(), 0.0);
    return line(
            "Job", id + (job.name() == null || job.name().isEmpty() ? "" : " (" + job.name() + ")"))
        + (job.user() == null ? "" : line("User", owner))
        + line(
            "State",
            job.state()
                + (requireNonNullElse(job.exitCode(), 0) == 0
                    ? ""
                    : ", exit code " + job.exitCode()))
        + times(job)
        + line(
            "Held",
            Units.count(job.gpuCount(), "GPU")
                + cards(job)
                + ", "
                + Units.gpuTime(job.gpuSeconds()))
        + line(
            "Utilization",
            Units.percent(job.utilizationPct())
                + (busySeconds == null
                    ? ""
                    : " ("
                        + Units.gpuTime(busySeconds)
                        + " busy"
                        + (stalledSeconds > 0
                            ? ", of which " + Units.gpuTime(stalledSeconds) + " stalled)"
                            : ")")))
        + activity(job)
        + now(job)
        + (requireNonNullElse(job.suspendedGpuSeconds(), 0.0) == 0
            ? ""
            : line(
                "Suspended",
                Units.gpuTime(requireNonNull(job.suspendedGpuSeconds()))
                    + ", which is not idle time"))
        + line("Measured", Units.percent(job.measuredPct()) + " of the time held")
        + line("Peak memory", Units.bytes(job.memoryPeakBytes()))
        + line("Energy", Units.energy(job.energyJoules()) + Caveats.ofEnergy(job));
  }

  /** A log without dates is placed at the epoch. */
  private static String times(JobReport job) {
    return job.start().equals(Instant.EPOCH)
        ? line("Length", Units.span(job.elapsedSeconds()))
        : line("Start", Units.second(job.start()))
            + line(
                "End",
                (job.end() == null ? Units.UNKNOWN : Units.second(job.end()))
                    + " ("
                    + Units.span(job.elapsedSeconds())
                    + (job.end() == null ? " so far)" : ")"));
  }

  /** Slices and shares count by their part of a card. */
  private static String cards(JobReport job) {
    double cards = allGpus(job).mapToDouble(GpuReport::share).sum();
    return cards == job.gpuCount()
        ? ""
        : " ("
            + (job.shared() ? "shared, " : "")
            + Units.number(Math.round(cards * 100) / 100.0)
            + (cards > 1.005 ? " cards)" : " of a card)");
  }

  private static String activity(JobReport job) {
    return job.smActivityPct() == null && job.tensorActivityPct() == null
        ? ""
        : line(
            "Activity",
            Units.percent(job.smActivityPct())
                + " of the SMs, "
                + Units.percent(job.tensorActivityPct())
                + " of the tensor cores");
  }

  private static String now(JobReport job) {
    List<Live> gpus = job.lives().toList();
    if (gpus.isEmpty()) {
      return "";
    }
    List<Double> spells =
        gpus.stream()
            .filter(Live::idles)
            .map(live -> requireNonNullElse(live.idleSeconds(), 0.0))
            .toList();
    return line(
        "Now",
        Units.percent(job.utilizationNow())
            + (spells.isEmpty()
                ? ""
                : "; "
                    + (job.gpuCount() == 1
                        ? ""
                        : spells.size() + " of " + job.gpuCount() + " GPUs ")
                    + "idle for "
                    + Units.span(Collections.min(spells))));
  }

  private static String line(String label, String value) {
    return label + " ".repeat(13 - label.length()) + Units.printable(value) + "\n";
  }

  private static String hosts(JobReport job) {
    List<HostReport> hosts = requireNonNullElse(job.hosts(), List.of());
    return hosts.isEmpty() ? "" : "\n" + HostReport.table().render(hosts);
  }

  private static String phases(JobReport job) {
    List<PhaseReport> phases = requireNonNullElse(job.phases(), List.of());
    return phases.isEmpty()
        ? ""
        : "\n"
            + PhaseReport.table().render(phases.subList(0, Math.min(PHASES_SHOWN, phases.size())))
            + (phases.size() > PHASES_SHOWN
                ? "These are the first "
                    + PHASES_SHOWN
                    + " of "
                    + phases.size()
                    + "; --format json lists more.\n"
                : "");
  }

  private static String details(JobReport job) {
    return job.details().isEmpty()
        ? ""
        : "\n"
            + new Table<Figure>()
                .text("INSIDE THE GPUS", figure -> figure.display().label())
                .figure("MEAN", figure -> figure.display().unit().text(job.get(figure)))
                .render(job.details());
  }

  private String sections(JobReport job) {
    return notes(job) + faults(job) + policy(job) + findings(job);
  }

  private String faults(JobReport job) {
    List<FaultReport> faults = job.faults();
    return section(
            "Faults\n",
            faults.stream()
                .limit(EVENTS_SHOWN)
                .map(
                    fault ->
                        event(
                            fault.time(),
                            fault.node() + " GPU " + Units.gpu(fault.index(), fault.slice()),
                            fault.text())))
        + cutNote("first", faults.size());
  }

  private String policy(JobReport job) {
    List<PolicyEvent> events = requireNonNullElse(job.policy(), List.of());
    return section(
            "Policy\n",
            events.stream()
                .skip(Math.max(0, events.size() - EVENTS_SHOWN))
                .map(event -> event(event.time(), event.what(), event.text())))
        + cutNote("last", events.size());
  }

  private static String cutNote(String which, int count) {
    return count <= EVENTS_SHOWN
        ? ""
        : "These are the "
            + which
            + " "
            + EVENTS_SHOWN
            + " of "
            + count
            + "; --format json lists more.\n";
  }

  private String findings(JobReport job) {
    List<Finding> findings = requireNonNullElse(job.findings(), List.of());
    return section("Findings\n", findings.stream().map(finding -> finding.text(textWidth)));
  }

  private String notes(JobReport job) {
    return section("", Caveats.of(job).stream().map(note -> Units.wrapped("", note, textWidth)));
  }

  /** Empty where it has no paragraphs. */
  private static String section(String heading, Stream<String> paragraphs) {
    String text = paragraphs.collect(Collectors.joining());
    return text.isEmpty() ? "" : "\n" + heading + text;
  }

  private String event(Instant time, String subject, String text) {
    return Units.wrapped("* ", Units.minute(time) + " " + subject + ": " + text, textWidth);
  }

  /** For paragraphs, where lines may be so wide. */
  public static int textWidth(int width) {
    return Math.min(TEXT_WIDTH, width - 1);
  }

  private static String csv(JobReport job) {
    return CsvText.of(
        CsvText.header(GpuReport.class, "job", "attempt"),
        allGpus(job).map(gpu -> CsvText.row(gpu, job.job(), job.attempt())));
  }

  /** With a blank row for each that no agent has reported. */
  static Stream<GpuReport> allGpus(JobReport job) {
    return Stream.concat(
        job.gpus().stream(),
        Collections.nCopies(job.gpuCount() - job.gpus().size(), unseenGpu(job)).stream());
  }

  private static GpuReport unseenGpu(JobReport job) {
    return GpuReport.of(
        new HeldGpu(null, null, null, null, Math.round(job.elapsedSeconds() * 1000), Usage.NONE));
  }
}
