package org.gpuacct.schedulers.htcondor;

import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.HookEvent;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for hooks, since HTCondor's run as the job's owner. A job holds its GPUs for as long as
 * its sandbox exists. One thread notes the times, and another asks the startd whose sandbox it is.
 */
final class Sandboxes implements AutoCloseable {
  private static final Pattern NAME = Pattern.compile("dir_\\d{1,9}");
  private static final Pattern EXECUTE = Pattern.compile("(?mi)^(?:SLOT\\w*_)?EXECUTE = (/.*)$");
  private static final long IDLE_MS = 60_000;
  private static final long ASK_AGAIN_MS = 500;

  /** It hears of sandboxes at once. */
  interface Listener {
    Listener NONE = (_, _) -> {};

    /** Takes null while the slot is not known yet. */
    void found(Path sandbox, @Nullable Slot slot);
  }

  private volatile Listener listener = Listener.NONE;
  private final Path events;
  private final Supplier<List<Slot>> startd;
  private final WatchService watcher;
  private final Map<Path, Long> seenMs = new HashMap<>();
  private final Map<Path, Slot> slots = new HashMap<>();
  private final Set<Path> unasked = new HashSet<>();
  private final Worker watching = new Worker("watch for HTCondor's jobs", this::watch);
  private final Worker asking = new Worker("asking of the startd", this::ask);
  private final Map<Path, WatchKey> folders = new HashMap<>();

  Sandboxes(Path events, Supplier<List<Slot>> startd) throws IOException {
    this.events = events;
    this.startd = startd;
    this.watcher = events.getFileSystem().newWatchService();
  }

  /** Takes what is told of each sandbox, before its job is known and after. */
  void start(Listener told) {
    listener = told;
    watching.start();
    asking.start();
  }

  /** The sandboxes whose jobs are known. */
  synchronized Map<Path, Slot> current() {
    return Map.copyOf(slots);
  }

  @Override
  public void close() throws IOException {
    watcher.close();
    watching.close();
    asking.close();
  }

  private long watch() throws IOException {
    try {
      if (folders.isEmpty() || !folders.values().stream().allMatch(WatchKey::isValid)) {
        register();
      } else {
        awaitChange();
      }
      look();
      return 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Long.MAX_VALUE;
    } catch (ClosedWatchServiceException stopping) {
      return Long.MAX_VALUE;
    }
  }

  private void awaitChange() throws InterruptedException {
    WatchKey key = watcher.poll(IDLE_MS, TimeUnit.MILLISECONDS);
    if (key != null) {
      key.pollEvents();
      key.reset();
    }
  }

  private void register() throws IOException {
    folders.clear();
    String settings =
        CondorCommands.SYSTEM
            .run(List.of("condor_config_val", "-dump", "-expand", "EXECUTE"))
            .outOrFail();
    for (Matcher setting = EXECUTE.matcher(settings); setting.find(); ) {
      Path folder = Path.of(setting.group(1).strip());
      if (Files.isDirectory(folder)) {
        folders.put(
            folder,
            folder.register(
                watcher,
                StandardWatchEventKinds.ENTRY_CREATE,
                StandardWatchEventKinds.ENTRY_DELETE));
      }
    }
    if (folders.isEmpty()) {
      throw new Failure("HTCondor's EXECUTE folder does not exist");
    }
  }

  private synchronized void look() throws IOException {
    long nowMs = Clocks.SYSTEM.wallMs();
    Set<Path> present = new HashSet<>();
    for (Path folder : folders.keySet()) {
      Disk.list(folder).stream()
          .filter(path -> NAME.matcher(path.getFileName().toString()).matches())
          .forEach(present::add);
    }
    for (Path sandbox : present) {
      if (seenMs.putIfAbsent(sandbox, nowMs) == null) {
        listener.found(sandbox, null);
        unasked.add(sandbox);
        asking.wake();
      }
    }
    seenMs.keySet().retainAll(present);
    unasked.retainAll(present);
    for (Map.Entry<Path, Slot> known : current().entrySet()) {
      if (!present.contains(known.getKey())) {
        slots.remove(known.getKey());
        tell(HookEvent.Kind.RELEASE, known.getKey(), known.getValue(), nowMs);
      }
    }
  }

  private long ask() throws IOException {
    List<Path> sandboxes;
    synchronized (this) {
      sandboxes = List.copyOf(unasked);
    }
    List<Slot> busy = sandboxes.isEmpty() ? List.of() : startd.get();
    boolean isInDoubt = false;
    for (Path sandbox : sandboxes) {
      Collection<Slot> known = current().values();
      List<Slot> unclaimed =
          busy.stream().filter(slot -> known.stream().noneMatch(slot::isSameRun)).toList();
      // A starter that still lives after the answer was the slot's only one at the time.
      List<Slot> slots =
          Starter.of(sandbox).map(starter -> starter.among(unclaimed)).orElse(List.of());
      if (slots.size() > 1) {
        isInDoubt = true;
      } else {
        name(sandbox, slots.stream().findFirst());
      }
    }
    return isInDoubt ? ASK_AGAIN_MS : IDLE_MS;
  }

  private synchronized void name(Path sandbox, Optional<Slot> slot) throws IOException {
    Long firstSeenMs = seenMs.get(sandbox);
    if (unasked.remove(sandbox) && firstSeenMs != null && slot.isPresent()) {
      slots.put(sandbox, slot.get());
      listener.found(sandbox, slot.get());
      tell(HookEvent.Kind.GRANT, sandbox, slot.get(), startMs(sandbox, slot.get(), firstSeenMs));
    }
  }

  /** A job may have begun before this agent, and the startd gives only the second. */
  private static long startMs(Path sandbox, Slot slot, long firstSeenMs) throws IOException {
    long bornMs =
        Files.readAttributes(sandbox, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
            .creationTime()
            .toMillis();
    return Math.min(firstSeenMs, Math.clamp(bornMs, slot.startMs(), slot.startMs() + 2_000));
  }

  private void tell(HookEvent.Kind kind, Path sandbox, Slot slot, long atMs) throws IOException {
    if (slot.gpus().isEmpty()) {
      return;
    }
    StringBuilder text = new StringBuilder("version=1\nkind=" + kind + "\nat_ms=" + atMs + "\n");
    slot.ad().forEach((name, value) -> text.append(name).append('=').append(value).append('\n'));
    Files.writeString(
        events.resolve(sandbox.getFileName() + "." + slot.startMs() + "." + kind), text + "end\n");
  }
}
