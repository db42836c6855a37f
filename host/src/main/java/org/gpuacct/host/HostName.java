package org.gpuacct.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.model.Failure;

/** This host's name, without its domain and without asking a name server. */
public final class HostName {
  private HostName() {}

  public static String get() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip().split("\\.", 2)[0];
    } catch (IOException e) {
      throw new Failure(
          "the host's name cannot be read (" + Failure.reason(e) + "); mount /proc", e);
    }
  }
}
