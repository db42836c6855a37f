package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;

/** A Grid Engine installation: its folder, and its programs. */
record Cell(Path root, String name, Programs runner) {
  private static final long SETTLED_MS = 5_000;

  static Cell find() {
    return new Cell(
        Path.of(requireNonNullElse(System.getenv("SGE_ROOT"), "/var/lib/gridengine")),
        requireNonNullElse(System.getenv("SGE_CELL"), "default"),
        Programs.SYSTEM);
  }

  Path common(String file) {
    return root.resolve(name).resolve("common").resolve(file);
  }

  /** The empty text for a file that is not there. */
  String read(String file) {
    try {
      return new String(Files.readAllBytes(common(file)), UTF_8).strip();
    } catch (IOException absent) {
      return "";
    }
  }

  /** The folder of its programs. Only qconf tells them from PBS's, which have the same names. */
  Optional<Path> programs() {
    return Programs.find("qconf")
        .map(Path::getParent)
        .or(
            () ->
                Stream.of("lx-amd64", "lx-arm64")
                    .map(arch -> root.resolve("bin/" + arch))
                    .filter(Files::isDirectory)
                    .findFirst());
  }

  /**
   * For a caller that names the cell itself. Debian's commands are scripts that take far longer
   * than the programs that they run.
   */
  Optional<Path> unwrappedPrograms() {
    Path debians = Path.of("/usr/lib/gridengine");
    return programs()
        .map(
            folder ->
                Set.of("/usr/bin", "/bin").contains(folder.toString())
                        && Files.isExecutable(debians.resolve("qstat"))
                    ? debians
                    : folder);
  }

  /** Where the execd looks for it. */
  Path shepherd() {
    Matcher setting = Pattern.compile("(?m)^binary_path\\s+(\\S+)").matcher(read("bootstrap"));
    Path folder = setting.find() ? Path.of(setting.group(1)) : root.resolve("bin");
    return Stream.concat(
            programs().map(own -> folder.resolve(own.getFileName())).stream(),
            Stream.of(folder.resolve("lx-amd64"), folder.resolve("lx-arm64"), folder))
        .map(place -> place.resolve(Shepherds.NAME))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new Failure(
                    folder
                        + " has no "
                        + Shepherds.NAME
                        + "; run this on an execution host, with SGE_ROOT and SGE_CELL set"));
  }

  String program(String name) {
    return programs().map(folder -> folder.resolve(name).toString()).orElse(name);
  }

  /** Runs one of its programs, with times in UTC. */
  Programs.Result run(String program, String... arguments) {
    return run(Stream.concat(Stream.of(program(program)), Stream.of(arguments)).toList());
  }

  Programs.Result run(List<String> command) {
    return runner.run(
        command,
        environment ->
            environment.putAll(Map.of("TZ", "UTC", "SGE_ROOT", root.toString(), "SGE_CELL", name)));
  }

  String cluster() {
    return read("cluster_name").isEmpty() ? name : read("cluster_name");
  }

  GpuComplex complex() {
    return GpuComplex.parse(run("qconf", "-sc").outOrFail());
  }

  /** The jobs that run in some queues. Of a parallel job, only the slots in those count. */
  List<JobFacts> listed(GpuComplex complex, String queues) {
    return QstatXml.parse(
        run("qstat", "-xml", "-u", "*", "-s", "rs", "-r", "-g", "dt", "-q", queues).outOrFail(),
        cluster(),
        complex);
  }

  /** The same, without those that a prolog may still send back to the queue. */
  List<JobFacts> running(GpuComplex complex, String queues, Predicate<String> hasStarted) {
    long settledMs = Clocks.SYSTEM.wallMs() - SETTLED_MS;
    return listed(complex, queues).stream()
        .filter(
            job ->
                hasStarted.test(job.attempt().label())
                    || (job.attempt().gpuCount() > 0 && job.startMs() < settledMs))
        .toList();
  }
}
