package org.gpuacct.e2e;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The files that steer the fake driver; e2e/fake-nvml/nvml.c describes them. */
record FakeNvml(Path folder) {
  static Path library() {
    Path library = Needs.CHECKOUT.resolve(".build/fake-nvml/libnvidia-ml.so.1");
    Needs.that(Files.exists(library), "the fake NVML, which ./check builds with gcc and nvml.h");
    return library;
  }

  /** Loads the driver, with GPUs whose minor numbers are given in NVML's order. */
  FakeNvml plugIn(int... minors) {
    StringBuilder gpus = new StringBuilder();
    for (int minor : minors) {
      Shell.write(folder.resolve("load." + minor), "");
      Shell.write(folder.resolve("pids." + minor), "");
      gpus.append(minor).append(' ').append(uuid(minor)).append('\n');
    }
    Shell.write(folder.resolve("gpus"), gpus.toString());
    return this;
  }

  /** The clusters' scripts work out the same from a node's number. */
  String uuid(int minor) {
    String host = folder.getParent().getFileName().toString();
    return "GPU-abc0%s00%d-1111-2222-3333-%012d"
        .formatted(host.matches("node\\d") ? host.substring(4) : "0", minor, minor);
  }

  /** Sets a load that has been going on for a minute. */
  void load(int minor, int periodMs, int busyMs, int memoryMib) {
    Shell.write(
        folder.resolve("load." + minor),
        (System.currentTimeMillis() - 60_000)
            + " "
            + periodMs
            + " "
            + busyMs
            + " "
            + memoryMib
            + "\n");
  }

  /**
   * Cuts a card into slices of these sizes. Their instances count from 1, each with a compute
   * instance 0.
   */
  void slice(int minor, int... sizes) {
    StringBuilder slices = new StringBuilder();
    for (int i = 0; i < sizes.length; i++) {
      slices.append(
          "%s %d 0 %d %3$d\n".formatted(sliceUuid(minor, i + 1, sizes[i]), i + 1, sizes[i]));
      write("load." + minor + "-" + (i + 1), "");
      write("pids." + minor + "-" + (i + 1), "");
    }
    write("slices." + minor, slices.toString());
  }

  String sliceUuid(int minor, int instance, int size) {
    return "MIG-%d000000%d-1111-2222-3333-%012d".formatted(minor, instance, size);
  }

  void write(String file, String text) {
    Shell.write(folder.resolve(file), text);
  }

  void quirks(int minor, String quirks) {
    Shell.write(folder.resolve("quirks." + minor), quirks);
  }

  Map<String, String> environment() {
    return Map.of(
        "FAKE_NVML", folder.toString(), "LD_LIBRARY_PATH", library().getParent().toString());
  }
}
