package org.gpuacct.agent.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/** The folder in which hooks leave their events: lines of {@code name=value}, then {@code end}. */
final class EventFolder implements AutoCloseable {
  private static final long MAX_EVENT_BYTES = 64 << 10;

  /** An event that is still incomplete after this long was cut off by a full disk. */
  private static final long ABANDONED_MS = 60_000;

  /**
   * An event, whose time is its {@code at_ms} or else its file's. It is deleted once its effect is
   * on disk.
   */
  record Event(Path file, long atMs, Map<String, String> fields) {}

  private final Path folder;
  private final Timeline timeline;
  private final WatchService watcher;
  private final Set<Path> announced = new HashSet<>();
  private @Nullable WatchKey watch;

  EventFolder(Path folder, Timeline timeline) throws IOException {
    this.folder = folder;
    this.timeline = timeline;
    this.watcher = folder.getFileSystem().newWatchService();
  }

  /** Returns the events that have not been returned before, oldest first. */
  List<Event> takeNew() throws IOException {
    if (watch == null || !watch.isValid()) {
      watch =
          Disk.privateFolder(folder)
              .register(
                  watcher,
                  StandardWatchEventKinds.ENTRY_MODIFY,
                  StandardWatchEventKinds.ENTRY_CREATE);
    }
    List<Path> files = Disk.list(folder);
    announced.retainAll(new HashSet<>(files));
    List<Event> events = new ArrayList<>();
    for (Path file : files) {
      if (!announced.contains(file) && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        read(file).ifPresent(events::add);
      }
    }
    events.sort(Comparator.comparingLong(Event::atMs));
    events.forEach(event -> announced.add(event.file()));
    return events;
  }

  /** Returns when a hook writes, and otherwise now and then; false once it is closed. */
  boolean awaitChange() {
    try {
      WatchKey key = watcher.poll(ABANDONED_MS, TimeUnit.MILLISECONDS);
      if (key != null) {
        key.pollEvents();
        key.reset();
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (ClosedWatchServiceException stopping) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    watcher.close();
  }

  private Optional<Event> read(Path file) throws IOException {
    String text =
        Files.size(file) > MAX_EVENT_BYTES ? "" : new String(Files.readAllBytes(file), UTF_8);
    Map<String, String> fields = KeyValues.parse(text);
    long atMs =
        timeline.fromWall(
            requireNonNullElse(
                KeyValues.number(fields.get("at_ms")), Files.getLastModifiedTime(file).toMillis()));
    if (!text.startsWith("version=1\n") || !text.endsWith("\nend\n")) {
      if (timeline.nowMs() - atMs > ABANDONED_MS) {
        Log.say("removing the incomplete event " + file);
        Files.delete(file);
      }
      return Optional.empty();
    }
    return Optional.of(new Event(file, Math.min(atMs, timeline.nowMs()), fields));
  }
}
