package org.gpuacct.schedulers.slurm;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Programs;

/** Slurm's daemons on this host. */
final class Daemons {
  private static final Pattern VERSION = Pattern.compile("(\\d\\d\\.\\d\\d)\\.\\d");

  private Daemons() {}

  /** Any user can give a process that name, and through sudo root's id too. */
  static List<HostProcess> named(String name) {
    return HostProcess.named(name).stream()
        .filter(process -> process.uid() == 0 && process.runs(name))
        .sorted(Comparator.comparingLong(HostProcess::startTicks))
        .toList();
  }

  /** It does not run as root, and any user may start one; but not as a system's service. */
  static Optional<HostProcess> controller() {
    return HostProcess.named("slurmctld").stream()
        .filter(
            process ->
                process
                    .cgroups()
                    .lines()
                    .anyMatch(line -> line.endsWith(":/system.slice/slurmctld.service")))
        .findFirst();
  }

  /** A host may run one for each of several nodes. */
  static Optional<HostProcess> slurmdOf(String node) {
    return named("slurmd").stream()
        .filter(slurmd -> option(slurmd, "-N").orElse(node).equals(node))
        .findFirst();
  }

  /** The slurm.conf that a daemon was told to read, if it is not the usual one. */
  static Optional<Path> confOf(HostProcess daemon) {
    if (daemon.arguments().stream().anyMatch(word -> word.startsWith("--conf-server"))) {
      return Optional.of(SlurmConf.CACHED);
    }
    return option(daemon, "-f")
        .or(() -> daemon.variable("SLURM_CONF"))
        .map(Path::of)
        .filter(Path::isAbsolute);
  }

  static Optional<String> option(HostProcess daemon, String flag) {
    List<String> words = daemon.arguments();
    for (int i = 1; i < words.size() - 1; i++) {
      if (words.get(i).startsWith(flag)) {
        return Optional.of(
            words.get(i).equals(flag) ? words.get(i + 1) : words.get(i).substring(flag.length()));
      }
    }
    return Optional.empty();
  }

  /** Whether this host's Slurm is of a release, such as 24.05, or a later one. */
  static boolean isAtLeast(String release) {
    return Stream.of("slurmd", "slurmctld", "sinfo")
        .filter(program -> Programs.find(program).isPresent())
        .findFirst()
        .map(program -> VERSION.matcher(SlurmCommands.SYSTEM.run(program, "-V").out()))
        .filter(version -> version.find() && version.group(1).compareTo(release) >= 0)
        .isPresent();
  }
}
