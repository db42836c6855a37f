package org.gpuacct.app.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.Disk;

/** This process's open files. Java marks none of its own to be closed when a program starts. */
final class Descriptors {
  private Descriptors() {}

  static List<String> all() throws IOException {
    return Disk.list(Path.of("/proc/self/fd")).stream()
        .map(link -> link.getFileName().toString())
        .toList();
  }

  /** Those that the caller handed down, as long as the JVM has opened nothing but its classes. */
  static List<String> inherited() throws IOException {
    List<String> inherited = new ArrayList<>();
    for (String descriptor : all()) {
      Path link = Path.of("/proc/self/fd", descriptor);
      // The listing's own descriptor is closed by now.
      if (Files.isSymbolicLink(link) && !holdsClasses(Files.readSymbolicLink(link).toString())) {
        inherited.add(descriptor);
      }
    }
    return inherited;
  }

  private static boolean holdsClasses(String file) {
    return file.startsWith(System.getProperty("java.home") + "/")
        || List.of(System.getProperty("java.class.path").split(":", -1)).contains(file);
  }
}
