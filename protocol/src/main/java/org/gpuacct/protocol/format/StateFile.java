package org.gpuacct.protocol.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import org.gpuacct.host.Disk;
import org.gpuacct.host.LastingFault;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;

/** A part's state on disk. A full disk or a damaged file is logged, and does not stop the part. */
public final class StateFile {
  private final Path file;
  private final LastingFault trouble = new LastingFault();
  private byte[] saved = new byte[0];

  public StateFile(Path file) {
    this.file = file;
  }

  public void restore(Consumer<byte[]> reader) throws IOException {
    try {
      if (Files.exists(file)) {
        reader.accept(Files.readAllBytes(file));
      }
    } catch (FormatException e) {
      Log.say("ignoring " + file + ": " + e.getMessage());
    }
  }

  /** Returns whether the state is on disk. */
  public synchronized boolean save(byte[] state) {
    try {
      if (!Arrays.equals(state, saved)) {
        Disk.replace(file, state);
        saved = state;
        trouble.clear(file + " can be saved again");
      }
      return true;
    } catch (IOException e) {
      trouble.report(file + " cannot be saved (" + Failure.reason(e) + ")");
      return false;
    }
  }
}
