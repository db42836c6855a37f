package org.gpuacct.e2e;

import java.nio.file.Files;
import java.nio.file.Path;
import org.gpuacct.host.Programs;
import org.junit.jupiter.api.Assumptions;

/** What a test needs of the machine. Without it, it is skipped by name, or fails in CI. */
final class Needs {
  static final Path CHECKOUT = Path.of(System.getProperty("checkout"));

  private Needs() {}

  static void that(boolean present, String need) {
    if (!present && System.getenv("CI") != null) {
      throw new AssertionError("CI must have " + need);
    }
    Assumptions.assumeTrue(present, "it needs " + need);
  }

  static void programs(String... names) {
    for (String name : names) {
      that(Programs.find(name).isPresent(), "the program " + name);
    }
  }

  static void root() {
    that(System.getProperty("user.name").equals("root"), "root, to make namespaces and users");
  }

  /** Other people's data, which lies beside the checkout or nowhere. */
  static Path recordings() {
    Path folder = CHECKOUT.resolveSibling("shared/recordings");
    Assumptions.assumeTrue(Files.isDirectory(folder), "it needs the folder ../shared/recordings");
    return folder;
  }
}
