package org.gpuacct.schedulers.history;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.Lines;
import org.gpuacct.host.text.SkippedLines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.host.text.Timestamps;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.PastJob;
import org.jspecify.annotations.Nullable;

/** One file of a scheduler's history: its lines for a reader, and what the reader finds in them. */
public final class HistoryFile {
  private static final int MAX_JOBS = 2_000_000;
  private static final int MAX_NAME_LENGTH = 1_000;
  private static final int FIRST_RECORD_WITHIN_LINES = 1_000;
  private static final long CLOCK_SLACK_MS = 10 * 60_000;

  /**
   * What the admin says that a file may not.
   *
   * @param cluster takes the name that a record gives, or the empty text
   * @param resource the name by which jobs ask for GPUs
   * @param isPerSlot whether that counts for each of a job's slots
   * @param sharesPerGpu by the name of a resource that is a part of a GPU, how many make a whole
   *     one
   */
  public record Options(
      FileHints hints,
      UnaryOperator<String> cluster,
      @Nullable String resource,
      @Nullable Boolean isPerSlot,
      @Nullable String user,
      @Nullable Integer year,
      Map<String, Integer> sharesPerGpu) {}

  /** Why a record that can be read is left out. Each record is a job, one of these, or skipped. */
  public enum LeftOut {
    NO_GPUS,
    NOT_STARTED,
    NOT_ENDED,
    ELSEWHERE,
    /** A step, a task or another size of a run, or an array as a whole. */
    PART,
    GPUS_UNKNOWN,
    START_UNKNOWN;

    boolean isUsable() {
      return compareTo(PART) < 0;
    }
  }

  private final TextInput input;
  private final Options options;
  private final Lines lines;
  private final SkippedLines skipped;
  private final OpenRuns openRuns;
  private final Timestamps timestamps;
  private final List<PastJob> jobs = new ArrayList<>();
  private final Map<LeftOut, Long> passed = new EnumMap<>(LeftOut.class);
  private final Set<String> notes = new LinkedHashSet<>();
  private boolean isRecognised;
  private boolean hasStarts;

  /** Takes the runs that earlier files of the same import have begun. */
  public HistoryFile(TextInput input, Options options, OpenRuns openRuns) {
    this.openRuns = openRuns;
    skipped = new SkippedLines(input);
    this.input = input;
    this.options = options;
    lines = new Lines(input);
    timestamps = new Timestamps(input, options.hints());
  }

  public TextInput input() {
    return input;
  }

  public Options options() {
    return options;
  }

  public Lines lines() {
    return lines;
  }

  public SkippedLines skipped() {
    return skipped;
  }

  public OpenRuns openRuns() {
    return openRuns;
  }

  public Timestamps timestamps() {
    return timestamps;
  }

  /**
   * A line for which the reader throws {@link BadLine} is counted. It stops early in a file of
   * another kind.
   */
  public void eachLine(Consumer<String> reader) {
    for (String line = lines.next();
        line != null && (isRecognised || skipped.count() < FIRST_RECORD_WITHIN_LINES);
        line = lines.next()) {
      try {
        reader.accept(line);
      } catch (BadLine e) {
        skipped.add(lines.number(), e, line);
      }
    }
  }

  /** The same for a file that is no table, and that a spreadsheet may have saved as one. */
  public void eachPlainLine(Consumer<String> reader) {
    eachLine(line -> reader.accept(CellSplitter.unsplit(line)));
  }

  /** Says that it has the start of a run, whose end may be in another file. */
  public void noteStart() {
    hasStarts = true;
  }

  /**
   * Refuses a long file before it is parsed, which would take a minute and gigabytes. A pipe cannot
   * be read twice.
   *
   * @param isGpuJob tells a GPU job's one line at a glance
   */
  public void refuseIfTooLong(Predicate<String> isGpuJob) {
    TextInput again = input.isLong() ? input.again().orElse(null) : null;
    if (again != null) {
      try (again) {
        if (Stream.generate(new Lines(again)::next)
            .takeWhile(Objects::nonNull)
            .map(Objects::requireNonNull)
            .filter(isGpuJob)
            .skip(MAX_JOBS)
            .findFirst()
            .isPresent()) {
          throw tooMany();
        }
      }
    }
  }

  private Failure tooMany() {
    return input.refusal("has more than the limit of " + MAX_JOBS + " GPU jobs; split it by month");
  }

  /** Says that the file is of the reader's kind, though it may hold no job. */
  public void recognise() {
    isRecognised = true;
  }

  /** Refuses a file in which the reader has found nothing of its kind, or nothing of use. */
  public void require(String kind, String howToGetOne) {
    String faults = skipped.inWords().map(words -> ": " + words).orElse("");
    if (input.head().isBlank()) {
      throw input.refusal("is empty, so what wrote it may have failed; " + howToGetOne);
    }
    if (!isRecognised) {
      throw input.refusal("is not " + kind + faults + "; " + howToGetOne);
    }
    if (jobs.isEmpty() && !hasStarts && passed.keySet().stream().noneMatch(LeftOut::isUsable)) {
      throw input.refusal(
          !notes.isEmpty()
              ? "has no record that can be used: " + notes.iterator().next()
              : !faults.isEmpty()
                  ? "has no record that can be read" + faults + "; " + howToGetOne
                  : (passed.isEmpty()
                          ? "has no job's record, as for a period in which none ran, or none that its maker may see; "
                          : "has only steps or other parts of jobs, and no job's own record; ")
                      + howToGetOne);
    }
  }

  /** Takes any attempt that has started, and keeps those that have ended and held GPUs. */
  public void add(
      JobFacts facts, List<PastJob.Place> places, RecordedUsage recorded, List<PastJob.Gpus> gpus) {
    Long endMs = facts.endMs();
    Attempt attempt = facts.attempt();
    if (attempt.gpuCount() == 0 || endMs == null) {
      pass(attempt.gpuCount() == 0 ? LeftOut.NO_GPUS : LeftOut.NOT_ENDED);
      return;
    }
    if ((attempt + facts.name() + places + gpus).contains(TextInput.UNDECODED)) {
      throw input.undecodable(" in the record of job " + attempt.label());
    }
    if (facts.attempt().user().isBlank()) {
      throw new BadLine("it names no user");
    }
    long aheadMs = endMs - Clocks.SYSTEM.wallMs();
    if (facts.startMs() <= 0
        || endMs < facts.startMs()
        || endMs - facts.startMs() > 10 * 366 * 86_400_000L
        || aheadMs > 2 * 86_400_000) {
      throw new BadLine("its start and end cannot both be right");
    }
    if (aheadMs > CLOCK_SLACK_MS) {
      note(
          "some jobs end in the future; if its times are in another zone, run `gpuacct import forget` and import it with --zone");
    }
    if (jobs.size() == MAX_JOBS) {
      throw tooMany();
    }
    recognise();
    jobs.add(
        new PastJob(
            new JobFacts(
                facts.attempt(),
                facts.name().substring(0, Math.min(facts.name().length(), MAX_NAME_LENGTH)),
                facts.state(),
                facts.startMs(),
                endMs,
                true,
                null,
                List.of(),
                facts.returnedGpuMs(),
                facts.suspension(),
                facts.exitCode(),
                facts.queued()),
            places,
            recorded.over(
                facts.startMs(),
                endMs,
                facts.suspension() == null || facts.suspension().away().isEmpty()
                    ? facts.meanGpuCount()
                    : facts.attempt().gpuCount()),
            gpus,
            timestamps.hasUsedZone()
                ? timestamps.zone().getRules().getOffset(Instant.ofEpochMilli(facts.startMs()))
                : null));
  }

  public void pass(LeftOut reason) {
    recognise();
    passed.merge(reason, 1L, Long::sum);
  }

  /** Also says what can be done about it. */
  public void pass(LeftOut reason, String advice) {
    pass(reason);
    note(advice);
  }

  /** Tells the admin something, once. */
  public void note(String sentence) {
    notes.add(sentence);
  }

  /**
   * In the order of their starts, by which runs are numbered. Where an id has several runs and no
   * submit time, each would look like another in the wrong zone, so their times stand as they are.
   */
  public List<PastJob> jobs() {
    Map<AttemptKey, Long> runs =
        jobs.stream()
            .filter(job -> job.zone() != null && job.facts().attempt().key().submitMs() == null)
            .collect(
                Collectors.groupingBy(job -> job.facts().attempt().key(), Collectors.counting()));
    return jobs.stream()
        .map(job -> runs.getOrDefault(job.facts().attempt().key(), 0L) > 1 ? job.inZone(null) : job)
        .sorted(Comparator.comparingLong((PastJob job) -> job.facts().startMs()))
        .toList();
  }

  public long count(LeftOut reason) {
    return passed.getOrDefault(reason, 0L);
  }

  public Set<String> notes() {
    return notes;
  }
}
