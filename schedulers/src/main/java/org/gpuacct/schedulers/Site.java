package org.gpuacct.schedulers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a scheduler's package is told of this installation.
 *
 * @param folder the agent's, which is closed to users
 * @param writeBack whether usage goes into the scheduler's own records
 * @param field where it goes, if the scheduler has several places and the site has chosen one
 */
public record Site(Path folder, boolean writeBack, @Nullable String field) {
  /** Whether a hook that hands out GPUs also closes the others to a job. */
  public boolean isolate() {
    return !Files.exists(folder.resolve("no-isolation"));
  }

  /** The choice lasts through later runs of `setup`. */
  public void setIsolation(boolean isOn) throws IOException {
    if (isOn) {
      Files.deleteIfExists(folder.resolve("no-isolation"));
    } else {
      Files.writeString(folder.resolve("no-isolation"), "");
    }
  }

  /** Where the hooks leave their events. */
  public Path events() {
    return folder.resolve("events");
  }

  /** What `setup` says of write-back. */
  public String writeBackNote(String where) {
    return writeBack
        ? "each job's GPU usage will be "
            + where
            + ", which other users can often read; write_back.enabled = false in gpuacct.toml switches that off"
        : "write-back is switched off, so the scheduler's records get no GPU usage";
  }
}
