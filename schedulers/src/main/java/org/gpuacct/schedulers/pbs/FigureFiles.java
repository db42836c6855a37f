package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Usage;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.schedulers.NodeRecords;
import org.gpuacct.schedulers.Pairs;

/** Leaves each job's figures on this host where the hook finds them. */
final class FigureFiles implements NodeRecords {
  private static final long KEEP_MS = 3_600_000;

  private final Path folder;
  private Map<Path, String> written = Map.of();

  FigureFiles(Path folder) {
    this.folder = folder;
  }

  @Override
  public void write(List<Entry> entries) throws IOException {
    Disk.openFolder(folder);
    Map<Path, String> texts = new HashMap<>();
    for (Entry entry : entries) {
      AttemptKey key = entry.attempt().key();
      Path file = folder.resolve(key.rawId() + "." + (requireNonNullElse(key.run(), 0) + 1));
      String text = text(entry);
      texts.put(file, text);
      if (!text.equals(written.get(file))) {
        Disk.replace(file, text.getBytes(UTF_8));
      }
    }
    // A new agent may not know its jobs yet, so what is not listed stays for a while.
    if (!texts.keySet().equals(written.keySet())) {
      for (Path file : Disk.list(folder)) {
        if (!texts.containsKey(file)
            && (written.containsKey(file)
                || Clocks.SYSTEM.wallMs() - file.toFile().lastModified() > KEEP_MS)) {
          Files.deleteIfExists(file);
        }
      }
    }
    written = texts;
  }

  /** Without the folder, the hook waits for no figures. */
  void remove() {
    try {
      if (Files.isDirectory(folder)) {
        for (Path file : Disk.list(folder)) {
          Files.delete(file);
        }
        Files.delete(folder);
      }
    } catch (IOException e) {
      Log.say(folder + " cannot be removed: " + Failure.reason(e));
    }
  }

  private static String text(Entry entry) {
    Usage usage = entry.summary().usage();
    return String.join(
        "\n",
        new Pairs()
            .add("version", 1, 0)
            .add("gpu_pct", usage.utilizationPct(), 3)
            .add("gpu_busy_seconds", usage.busySeconds(), 1)
            .add("gpu_measured_seconds", usage.measuredMs() / 1e3, 1)
            .add("gpu_energy_joules", usage.energyJoules(), 0)
            .add("gpu_memory_peak_mib", entry.summary().memoryPeakMib(), 0)
            .add("final", entry.isFinal() ? 1 : null, 0)
            .toList());
  }
}
