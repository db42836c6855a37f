package org.gpuacct.schedulers.htcondor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Summary;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/**
 * Hands each job's usage to HTCondor in two ways: to its starter, and through a cron job to the
 * slot's ad, from which the startd rewrites the starter's file now and then.
 */
final class UsageAds implements NodeRecords, AutoCloseable {
  /** The starter copies an attribute only if a cron job's metrics name it so. */
  static final String METRICS =
      "SUM:GPUs, PEAK:GPUsMemory, SUM:DeviceGPUs, PEAK:GPUsIdleSeconds, PEAK:GPUsMeasuredSeconds, PEAK:GPUsUpdateTime";

  private static final Pattern OWN =
      Pattern.compile(
          "(?i)\\s*(?:(?:Device)?GPUsAverage|GPUs(?:Memory|IdleSeconds|MeasuredSeconds|UpdateTime))Usage\\s*=");

  /**
   * The startd's first rewrite may come before the cron job's first values. Later ones have them,
   * and a watch on a busy job's folder would cost CPU time.
   */
  private static final long WATCH_MS = 30_000;

  private static final long REST_MS = 10;

  /** A job that is younger may have no reading yet. */
  private static final long UNREAD_MS = 1_000;

  private static final String UNDEFINED = "undefined";

  private final Path slotsFile;
  private final Sandboxes sandboxes;
  private final String cluster;
  private final WatchService watcher;
  private final Worker mender = new Worker("watch for the startd's rewrites", this::mend);
  private final Map<Path, WatchKey> watches = new HashMap<>();
  private final LastingFault trouble = new LastingFault();
  private Map<Path, List<String>> lines = Map.of();
  private @Nullable String published;

  UsageAds(Path slotsFile, Sandboxes sandboxes, String cluster) throws IOException {
    this.slotsFile = slotsFile;
    this.sandboxes = sandboxes;
    this.cluster = cluster;
    this.watcher = slotsFile.getFileSystem().newWatchService();
  }

  /** Outside the agent's own folder, since the startd must be able to read it. */
  static Path slotsFile(Site site) {
    return site.folder().resolveSibling("htcondor-slots");
  }

  static boolean isOwn(String line) {
    return OWN.matcher(line).lookingAt();
  }

  /** HTCondor counts a job's usage in GPUs, a device's as a fraction, and memory in MiB. */
  static List<String> lines(Entry entry) {
    Summary summary = entry.summary();
    return lines(
        summary,
        entry.idleMs(),
        entry.untilMs(),
        summary.heldMs() < UNREAD_MS * summary.gpuCount());
  }

  /** What is unknown is set to undefined, since the ad would keep an earlier run's value. */
  private static List<String> lines(Summary summary, long idleMs, long untilMs, boolean isNew) {
    Double pct = summary.usage().utilizationPct();
    Double share = pct != null ? Double.valueOf(pct / 100) : isNew ? Double.valueOf(0) : null;
    Long mib = summary.memoryPeakMib();
    return List.of(
        "GPUsAverageUsage = " + real(share == null ? null : share * summary.gpuCount()),
        "DeviceGPUsAverageUsage = " + real(share),
        "GPUsMeasuredSecondsUsage = " + real(summary.usage().measuredMs() / 1e3),
        "GPUsMemoryUsage = " + (mib != null ? mib.toString() : isNew ? "0" : UNDEFINED),
        "GPUsIdleSecondsUsage = " + idleMs / 1000,
        "GPUsUpdateTimeUsage = " + untilMs / 1000);
  }

  /** Without a point, a ClassAd's number divides as an integer. */
  private static String real(@Nullable Double value) {
    return value == null
        ? UNDEFINED
        : BigDecimal.valueOf(Math.round(value * 1e4), 4).toPlainString();
  }

  /**
   * A job may end before it is even known, so a new sandbox is told at once that nothing has been
   * used so far. That also replaces the values of the run before.
   */
  static void prefill(Path sandbox, @Nullable Slot slot) {
    long nowMs = Clocks.SYSTEM.wallMs();
    try {
      if (slot != null && slot.gpus().isEmpty()) {
        UpdateAd.write(
            sandbox,
            lines(Summary.NONE, 0, nowMs, true).stream()
                .map(line -> line.replaceFirst("= .*", "= " + UNDEFINED))
                .toList());
      } else if (slot == null
          && nowMs
                  - Files.readAttributes(
                          sandbox, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                      .creationTime()
                      .toMillis()
              < UNREAD_MS) {
        UpdateAd.write(sandbox, lines(Summary.NONE, 0, nowMs, true));
      }
    } catch (IOException ended) {
      // If it has not, its first figures follow.
    }
  }

  void start() {
    mender.start();
  }

  @Override
  public synchronized void write(List<Entry> entries) throws IOException {
    Map<Path, List<String>> linesNow = new HashMap<>();
    StringBuilder ads = new StringBuilder();
    for (Map.Entry<Path, Slot> job : new TreeMap<>(sandboxes.current()).entrySet()) {
      Slot slot = job.getValue();
      Optional<AttemptKey> key = slot.attempt(cluster).map(Attempt::key);
      for (Entry entry : entries) {
        if (!entry.isFinal() && key.filter(entry.attempt().key()::agreesWith).isPresent()) {
          linesNow.put(job.getKey(), lines(entry));
          ads.append("SlotMergeConstraint = ").append(slot.constraint()).append('\n');
          ads.append(String.join("\n", lines(entry)))
              .append("\n- ")
              .append(slot.name().split("@", 2)[0])
              .append('\n');
          update(job.getKey(), lines(entry), Clocks.SYSTEM.wallMs() - slot.startMs() < WATCH_MS);
        }
      }
    }
    lines = linesNow;
    watches.entrySet().stream()
        .filter(watch -> !lines.containsKey(watch.getKey()))
        .forEach(watch -> watch.getValue().cancel());
    watches.values().removeIf(watch -> !watch.isValid());
    if (!ads.toString().equals(published)) {
      Disk.replace(slotsFile, ads.toString().getBytes(UTF_8), "rw-r--r--");
      published = ads.toString();
    }
  }

  @Override
  public void close() throws IOException {
    watcher.close();
    mender.close();
  }

  /** One job's sandbox, which its owner can spoil, must not cost the others their figures. */
  private void update(Path sandbox, List<String> usage, boolean watched) {
    try {
      if (watched && !watches.containsKey(sandbox)) {
        watches.put(
            sandbox,
            UpdateAd.folderIn(sandbox).register(watcher, StandardWatchEventKinds.ENTRY_CREATE));
      } else if (!watched) {
        Optional.ofNullable(watches.remove(sandbox)).ifPresent(WatchKey::cancel);
      }
      UpdateAd.write(sandbox, usage);
    } catch (NoSuchFileException | ClosedWatchServiceException ending) {
      // Either the starter has sent its last values already, or this agent is stopping.
    } catch (IOException e) {
      trouble.report(
          "usage cannot be left in "
              + sandbox
              + " ("
              + Failure.reason(e)
              + "); such jobs get it late, through the slot's ad");
    }
  }

  private long mend() {
    try {
      WatchKey key = watcher.take();
      boolean rewritten =
          key.pollEvents().stream()
              .anyMatch(event -> event.context() == null || UpdateAd.NAME.equals(event.context()));
      key.reset();
      if (rewritten) {
        rewrite(key);
      }
      return REST_MS;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Long.MAX_VALUE;
    } catch (ClosedWatchServiceException stopping) {
      return Long.MAX_VALUE;
    }
  }

  private synchronized void rewrite(WatchKey key) {
    lines.forEach(
        (sandbox, usage) -> {
          if (key.equals(watches.get(sandbox))) {
            update(sandbox, usage, true);
          }
        });
  }
}
