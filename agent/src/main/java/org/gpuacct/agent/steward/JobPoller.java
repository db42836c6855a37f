package org.gpuacct.agent.steward;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.protocol.format.WantedAttempts;
import org.gpuacct.schedulers.Controller;

/**
 * The steward's duty to bring the server names, final states, and the jobs that no node reported.
 * It keeps no spool: what was not acknowledged is simply asked for again.
 */
final class JobPoller {
  private static final long POLL_MS = 1_000;
  private static final long ROUNDING_MS = 1_000;
  private static final long SURVEY_INTERVALS = 3;

  /** Resting this many times as long as a survey took leaves the controller 95 % of its time. */
  private static final long REST_FACTOR = 19;

  private static final long LONGEST_REST_MS = 60_000;

  /** How late a job's end may reach the scheduler's accounting and still be found. */
  private static final long LOOK_BACK_MS = 10 * 60_000;

  /** After a long outage, the accounting is read this far back at most. */
  private static final long MAX_LOOK_BACK_MS = 7 * 24 * 3_600_000L;

  private static final long FORGOTTEN_INTERVALS = 6;
  private static final int FACTS_PER_REQUEST = 2_000;

  private final Controller controller;
  private final ServerClient server;
  private final Path progressFile;
  private final Clocks clocks;
  private final long intervalMs;
  private final StepSender steps;
  private final LastingFault accountingTrouble = new LastingFault();
  private volatile Set<JobFacts> delivered = Set.of();
  private Map<AttemptKey, Long> unlistedSinceMs = Map.of();
  private long dueMs = Long.MIN_VALUE;
  private long restUntilMs = Long.MIN_VALUE;

  JobPoller(
      Controller controller,
      ServerClient server,
      Path progressFile,
      Clocks clocks,
      long intervalMs) {
    this.controller = controller;
    this.server = server;
    this.progressFile = progressFile;
    this.clocks = clocks;
    this.intervalMs = intervalMs;
    steps = new StepSender(controller, server, intervalMs);
  }

  /** Surveys the cluster if that is due, or if a job has just started or ended. */
  long turn() throws IOException {
    long startMs = clocks.monotonicMs();
    if (startMs < restUntilMs || (startMs < dueMs && questions(true).isEmpty())) {
      return POLL_MS;
    }
    List<AttemptKey> wanted = questions(false);
    long askedWallMs = clocks.wallMs();
    long askedMs = clocks.monotonicMs();
    Controller.Findings findings;
    try {
      findings = controller.survey(sinceMs(askedWallMs), wanted);
    } finally {
      long nowMs = clocks.monotonicMs();
      restUntilMs = nowMs + Math.min(LONGEST_REST_MS, REST_FACTOR * (nowMs - askedMs));
    }
    deliver(findings, wanted);
    dueMs = startMs + SURVEY_INTERVALS * intervalMs;
    if (findings.missing() == null) {
      Disk.replace(progressFile, ("1 " + askedWallMs).getBytes(UTF_8));
      accountingTrouble.clear("the scheduler's accounting answers again");
    } else {
      accountingTrouble.report(
          "the scheduler's accounting is away, so final states may come late: "
              + findings.missing());
    }
    return POLL_MS;
  }

  /** Whether the server has heard of all the time for which a job has been suspended. */
  boolean hasToldSuspension(JobFacts job) {
    return job.suspendedMs() == 0
        || delivered.stream()
            .anyMatch(
                told ->
                    told.attempt().key().agreesWith(job.attempt().key())
                        && told.suspendedMs() + ROUNDING_MS >= job.suspendedMs());
  }

  private List<AttemptKey> questions(boolean urgent) {
    return WantedAttempts.decode(
            server.call(
                Route.get("ingest/questions"),
                QueryString.NONE.with("cluster", controller.cluster()).with("urgent", urgent)))
        .attempts();
  }

  private void deliver(Controller.Findings findings, List<AttemptKey> wanted) {
    // The server keeps facts without a GPU count only if a node has already told of the attempt.
    // And it may have turned down an end that a node contradicted, in which case it still asks.
    Set<String> wantedIds = wanted.stream().map(AttemptKey::rawId).collect(Collectors.toSet());
    List<JobFacts> news =
        findings.facts().stream()
            .filter(
                job ->
                    !delivered.contains(job)
                        || job.attempt().gpuCount() == 0
                        || (job.state().isOver()
                            && wantedIds.contains(job.attempt().key().rawId())))
            .toList();
    for (int from = 0; from < news.size(); from += FACTS_PER_REQUEST) {
      post(news.subList(from, Math.min(news.size(), from + FACTS_PER_REQUEST)), List.of());
    }
    delivered = new HashSet<>(findings.facts());
    post(List.of(), findings.missing() == null ? forgotten(findings.facts(), wanted) : List.of());
    if (findings.missing() == null) {
      steps.send(findings.facts(), news, clocks.monotonicMs());
    }
  }

  private void post(List<JobFacts> facts, List<AttemptKey> forgotten) {
    server.send(
        Route.post("ingest/survey"), new Survey(controller.cluster(), facts, forgotten).encode());
  }

  /** The wanted attempts that have been missing for longer than the accounting usually lags. */
  private List<AttemptKey> forgotten(List<JobFacts> facts, List<AttemptKey> wanted) {
    Map<String, List<AttemptKey>> listed =
        facts.stream()
            .map(job -> job.attempt().key())
            .collect(Collectors.groupingBy(AttemptKey::rawId));
    long nowMs = clocks.monotonicMs();
    Map<AttemptKey, Long> unlisted = new HashMap<>();
    for (AttemptKey key : wanted) {
      if (listed.getOrDefault(key.rawId(), List.of()).stream().noneMatch(key::agreesWith)) {
        unlisted.put(key, unlistedSinceMs.getOrDefault(key, nowMs));
      }
    }
    unlistedSinceMs = unlisted;
    return unlisted.entrySet().stream()
        .filter(entry -> nowMs - entry.getValue() >= FORGOTTEN_INTERVALS * intervalMs)
        .map(Map.Entry::getKey)
        .toList();
  }

  private long sinceMs(long nowMs) throws IOException {
    String progress =
        Files.exists(progressFile) ? new String(Files.readAllBytes(progressFile), UTF_8) : "";
    long throughMs =
        progress.matches("1 \\d{1,18}") ? Long.parseLong(progress.substring(2)) : nowMs;
    return Math.clamp(throughMs, nowMs - MAX_LOOK_BACK_MS, nowMs) - LOOK_BACK_MS;
  }
}
