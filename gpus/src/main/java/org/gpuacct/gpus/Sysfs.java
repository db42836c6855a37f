package org.gpuacct.gpus;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kernel's files. Any of them may be absent, or fail when it is read. */
public final class Sysfs {
  /** Where the host's /sys and /proc/driver are, for an agent in a container. */
  private static final String ROOT = requireNonNullElse(System.getenv("GPUACCT_HOST_ROOT"), "");

  private static final int MAX_BYTES = 1 << 20;

  private Sysfs() {}

  public static File at(String path) {
    return new File(ROOT + path);
  }

  /** Empty if it cannot be read. */
  public static byte[] bytes(File file) {
    try (InputStream in = new FileInputStream(file)) {
      return in.readNBytes(MAX_BYTES);
    } catch (IOException unreadable) {
      return new byte[0];
    }
  }

  public static String text(File folder, String name) {
    return new String(bytes(new File(folder, name)), ISO_8859_1).trim();
  }

  public static @Nullable Long number(File folder, String name) {
    return number(text(folder, name));
  }

  public static @Nullable Long number(String text) {
    try {
      return text.isEmpty() ? null : Long.valueOf(Long.parseUnsignedLong(text));
    } catch (NumberFormatException garbled) {
      return null;
    }
  }

  /** Reads lines of a name and a value. */
  public static Map<String, String> pairs(File folder, String name, char separator) {
    Map<String, String> pairs = new HashMap<>();
    for (String line : text(folder, name).split("\n", -1)) {
      int at = line.indexOf(separator);
      if (at > 0) {
        pairs.put(line.substring(0, at), line.substring(at + 1).trim());
      }
    }
    return pairs;
  }

  /** The entries whose names are a prefix and a number, by that number. */
  public static List<File> numbered(File folder, String prefix) {
    Map<Long, File> entries = new TreeMap<>();
    for (String name : requireNonNullElse(folder.list(), new String[0])) {
      Long number = name.startsWith(prefix) ? number(name.substring(prefix.length())) : null;
      if (number != null) {
        entries.put(number, new File(folder, name));
      }
    }
    return List.copyOf(entries.values());
  }

  /** The files in /dev/dri of a PCI device, the render node first. */
  public static List<String> drmFiles(File device) {
    File drm = new File(device, "drm");
    return Stream.concat(numbered(drm, "renderD").stream(), numbered(drm, "card").stream())
        .map(entry -> "/dev/dri/" + entry.getName())
        .toList();
  }
}
