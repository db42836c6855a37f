package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.gpuacct.host.Disk;
import tools.jackson.databind.JsonNode;

/**
 * A clean Debian under systemd, with Slurm as centres run it, and with what `dist/build` leaves in
 * /mnt/dist/target. Its four GPUs have the minor numbers 2, 3, 0 and 1, in NVML's order.
 */
final class Debian implements AutoCloseable {
  static final String DRIVER = "LD_LIBRARY_PATH=/mnt/lib FAKE_NVML=/mnt/driver";

  final FakeNvml driver;
  final Path shared;
  private final Shell shell;
  private final Shell.Running container;

  /**
   * Takes trixie or forky, and the argument of slurm-site.
   *
   * @param configure runs in the folder of slurm.conf, before any daemon
   */
  Debian(Path folder, String suite, String kind, String configure) throws IOException {
    Needs.root();
    shell = new Shell(folder);
    shell.environment.clear();
    shell.environment.put("PATH", "/usr/sbin:/usr/bin");
    shared = Disk.openFolder(folder.resolve("mnt"));
    Files.copy(
        FakeNvml.library(), Disk.openFolder(shared.resolve("lib")).resolve("libnvidia-ml.so.1"));
    for (Path built : List.of(built(".deb"), built(".tar.gz"))) {
      Files.copy(
          built, Disk.openFolder(shared.resolve("dist/target")).resolve(built.getFileName()));
    }
    driver = new FakeNvml(shared.resolve("driver")).plugIn(2, 3, 0, 1);
    Shell.write(
        shared.resolve("configure"),
        "printf '%s\\n' " + DRIVER + " >>/etc/default/slurmd\n" + configure);
    Path scripts = Needs.CHECKOUT.resolve("e2e/clusters");
    container =
        shell.start(
            List.of(
                scripts.resolve("container").toString(), tree(suite).toString(), shared.toString()),
            "sh",
            "-ec",
            "guest \"bash -s $1\" <\"$0/slurm-site\"; echo ready; until [ -e stop ]; do sleep 0.2; done",
            scripts.toString(),
            kind);
    try {
      Shell.eventually(
          () ->
              assertThat(container.out().contains("ready") || !container.process().isAlive())
                  .isTrue());
      assertThat(container.out()).as(container.err()).contains("ready");
    } catch (RuntimeException | AssertionError e) {
      container.process().destroy();
      throw e;
    }
  }

  static Path tree(String suite) {
    Path root = Needs.CHECKOUT.resolve(".build/debian-" + suite);
    Needs.that(Files.exists(root), "the Debian " + suite + " that ./check makes");
    return root;
  }

  static Path built(String ending) throws IOException {
    Path target = Needs.CHECKOUT.resolve("dist/target");
    List<Path> found =
        Files.exists(target)
            ? Disk.list(target).stream().filter(file -> file.toString().endsWith(ending)).toList()
            : List.of();
    Needs.that(found.size() == 1, "the packages from dist/build");
    return found.getFirst();
  }

  Shell.Running start(String user, String script) {
    return shell.start(
        List.of(
            shared.resolve("guest").toString(),
            "exec runuser -l " + user + " -c " + Shell.quoted("set -eo pipefail; " + script)));
  }

  Shell.Result as(String user, String script) {
    return start(user, script).finish();
  }

  Shell.Result root(String script) {
    return as("root", script);
  }

  /** On one line. */
  String doctor(String arguments) {
    return root("gpuacct doctor " + arguments).out().replaceAll("\\s+", " ");
  }

  JsonNode awaitJob(String id, Predicate<JsonNode> condition) {
    Shell.eventually(() -> assertThat(List.of(job(id))).allMatch(condition));
    return job(id);
  }

  JsonNode awaitFinal(String id) {
    return awaitJob(
        id, job -> job.hasNonNull("end") && !job.path("state").asString().matches("ended|running"));
  }

  private JsonNode job(String id) {
    return as("alice", "gpuacct job --format json " + id).json();
  }

  @Override
  public void close() {
    Shell.write(shared.resolveSibling("stop"), "");
    container.finish();
    shell.close();
  }
}
