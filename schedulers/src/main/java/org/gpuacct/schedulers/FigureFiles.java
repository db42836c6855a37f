package org.gpuacct.schedulers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Usage;

/** Leaves each job's figures on this host where the hook finds them. */
public final class FigureFiles implements NodeRecords {
  private static final long KEEP_MS = 3_600_000;

  private final Path folder;
  private final Function<AttemptKey, String> fileName;
  private Map<Path, String> written = Map.of();

  private FigureFiles(Path folder, Function<AttemptKey, String> fileName) {
    this.folder = folder;
    this.fileName = fileName;
  }

  /** Empty if write-back is off. */
  public static Optional<NodeRecords> of(Site site, Function<AttemptKey, String> fileName) {
    FigureFiles files = new FigureFiles(site.folder().resolve("figures"), fileName);
    if (!site.writeBack()) {
      files.remove();
    }
    return site.writeBack() ? Optional.of(files) : Optional.empty();
  }

  @Override
  public void write(List<Entry> entries) throws IOException {
    Disk.openFolder(folder);
    Map<Path, String> texts = new HashMap<>();
    for (Entry entry : entries) {
      Path file = folder.resolve(fileName.apply(entry.attempt().key()));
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
  private void remove() {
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
        new KeyValues()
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
