package org.gpuacct.model;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a cluster's users say things to their scheduler, so that the server need know none. An empty
 * phrase means that there is no way to say it.
 *
 * @param gpus asks for {n} GPUs
 * @param cores asks for {n} cores on a node, which are {each} for each GPU
 * @param model asks for a GPU of a {model}
 * @param release lets a held {job} run again. It and cancel may also have its {name} and {account}
 * @param slices those that the scheduler offers by name
 * @param request asks for {nodes} with {n} GPUs, {cores} ({each} for a GPU) and {gib} of memory
 *     each, for a {time}. A part in brackets is left out if its figure is unknown, and a type's own
 *     words replace that in angle brackets
 */
public record SchedulerSyntax(
    String gpus,
    String cores,
    String model,
    String release,
    String cancel,
    List<GpuType> slices,
    String request) {
  public static final SchedulerSyntax NONE = new SchedulerSyntax("", "", "", "", "", List.of(), "");

  /** A kind of GPU that a job could ask for, and the words that ask for {n} of them on a node. */
  public record GpuType(String name, long memoryBytes, String request) {
    private static final Pattern PROFILE = Pattern.compile("(?<!\\d)[1-7]g\\.\\d+gb");

    /** That of a MIG slice, such as 1g.10gb. */
    public Optional<String> profile() {
      return PROFILE.matcher(name + " " + request).results().map(MatchResult::group).findFirst();
    }

    /** A program cannot use several together, as it can cards. */
    public boolean isSlice() {
      return profile().isPresent();
    }

    public String request(int count) {
      return request.replace("{n}", String.valueOf(count));
    }
  }

  /** Fills in {@link #release} or {@link #cancel}. Empty if a word that it needs is unknown. */
  public static String command(
      String phrase, String job, @Nullable String name, @Nullable String account) {
    Map<String, @Nullable String> words = new HashMap<>();
    words.put("{job}", job);
    words.put("{name}", name);
    words.put("{account}", account);
    Matcher gaps = Pattern.compile("\\{(job|name|account)}").matcher(phrase);
    return gaps.results().anyMatch(gap -> words.get(gap.group()) == null)
        ? ""
        : gaps.replaceAll(
            gap ->
                Matcher.quoteReplacement(Units.shellWord(requireNonNull(words.get(gap.group())))));
  }

  public SchedulerSyntax with(List<GpuType> offered) {
    return new SchedulerSyntax(gpus, cores, model, release, cancel, offered, request);
  }
}
