package org.gpuacct.schedulers.history;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Hints;
import org.gpuacct.core.text.Lines;
import org.gpuacct.core.text.TextInput;
import org.gpuacct.core.text.Timestamps;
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
   * @param marks by job, the times that a reader keeps from one file to the next
   */
  public record Options(
      Hints hints,
      UnaryOperator<String> cluster,
      @Nullable String resource,
      @Nullable Boolean isPerSlot,
      @Nullable String user,
      @Nullable Integer year,
      Map<String, List<Long>> marks) {
    public Options(
        Hints hints,
        UnaryOperator<String> cluster,
        @Nullable String resource,
        @Nullable Boolean isPerSlot,
        @Nullable String user,
        @Nullable Integer year) {
      this(hints, cluster, resource, isPerSlot, user, year, new HashMap<>());
    }
  }

  /** Why a record that is in order is left out. */
  public enum Passed {
    NO_GPUS,
    NOT_STARTED,
    NOT_ENDED,
    ELSEWHERE
  }

  private final TextInput input;
  private final Options options;
  private final Lines lines;
  private final Timestamps timestamps;
  private final List<PastJob> jobs = new ArrayList<>();
  private final Map<Passed, Long> passed = new EnumMap<>(Passed.class);
  private final Set<String> notes = new LinkedHashSet<>();
  private boolean isRecognised;

  public HistoryFile(TextInput input, Options options) {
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

  public Timestamps timestamps() {
    return timestamps;
  }

  /**
   * A line for which the reader throws {@link BadLine} is counted. It stops early in a file of
   * another kind.
   */
  public void eachLine(Consumer<String> reader) {
    for (String line = lines.next();
        line != null && (isRecognised || lines.skippedCount() < FIRST_RECORD_WITHIN_LINES);
        line = lines.next()) {
      try {
        reader.accept(line);
      } catch (BadLine e) {
        lines.skip(lines.number(), e, line);
      }
    }
  }

  /** Says that the file is of the reader's kind, though it may hold no job. */
  public void recognise() {
    isRecognised = true;
  }

  /** Refuses a file in which the reader has found nothing of its kind. */
  public void require(String kind, String howToGetOne) {
    if (!isRecognised && !input.head().isBlank()) {
      throw input.refusal(
          "is not "
              + kind
              + lines.skipped().map(skipped -> ": " + skipped).orElse("")
              + "; "
              + howToGetOne);
    }
  }

  /** Takes any attempt that has started, and keeps those that have ended and held GPUs. */
  public void add(JobFacts facts, List<PastJob.Place> places, Recorded recorded) {
    Long endMs = facts.endMs();
    if (facts.attempt().gpuCount() == 0 || endMs == null) {
      pass(facts.attempt().gpuCount() == 0 ? Passed.NO_GPUS : Passed.NOT_ENDED);
      return;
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
      throw input.refusal(
          "has more than the limit of " + MAX_JOBS + " GPU jobs; split it by month");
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
                facts.suspension()),
            places,
            recorded.over(
                facts.startMs(),
                endMs,
                facts.suspension() == null || facts.suspension().away().isEmpty()
                    ? facts.meanGpuCount()
                    : facts.attempt().gpuCount())));
  }

  public void pass(Passed reason) {
    recognise();
    passed.merge(reason, 1L, Long::sum);
  }

  /** Tells the admin something, once. */
  public void note(String sentence) {
    notes.add(sentence);
  }

  /** In the order of their starts, by which runs are numbered. */
  public List<PastJob> jobs() {
    return jobs.stream().sorted(Comparator.comparingLong(job -> job.facts().startMs())).toList();
  }

  public long count(Passed reason) {
    return passed.getOrDefault(reason, 0L);
  }

  public Set<String> notes() {
    return notes;
  }
}
