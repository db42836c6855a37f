package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.HostName;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.LineEdits;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;

/** Installs the hook, and words the script that makes it this host's prolog and epilog. */
final class GridEngineSetup implements Hooks {
  private static final String PLAIN = "[\\w/.+-]+";

  @Override
  public SetupInstructions install(Site site) {
    Cell cell = Cell.find();
    Stream.of(unleasedJobs(cell), looseEnvironments(site, cell), closedFolders(site))
        .flatMap(Optional::stream)
        .findFirst()
        .ifPresent(
            why -> {
              throw new Failure(why);
            });
    try {
      Disk.replace(hook(site), fill("hook.bash", site, cell).getBytes(UTF_8), "rwx------");
      Disk.replace(wrapper(site), fill("shepherd.bash", site, cell).getBytes(UTF_8), "rwxr-xr-x");
      // For a host from which gpuacct has been removed
      Disk.replace(site.folder().resolve("undo-setup"), undo(site).configuration().getBytes(UTF_8));
    } catch (IOException e) {
      throw new Failure(
          hook(site) + " cannot be written (" + Failure.reason(e) + "); run this as root", e);
    }
    return new SetupInstructions(fill("settings.sh", site, cell) + "\nadd_hook\n", notes(site));
  }

  /** The hook's file stays, since an execd goes by its old settings for a while. */
  @Override
  public SetupInstructions undo(Site site) {
    return new SetupInstructions(
        fill("settings.sh", site, Cell.find()) + "\nremove_hook\n",
        List.of(
            "pipe the output into sh on this host, as root and as a manager, while no GPU job runs here; jobs then choose their own GPUs"));
  }

  @Override
  public List<String> faults(Site site) {
    Cell cell = Cell.find();
    String fix = "; run `gpuacct setup gridengine | sh` on this host";
    String instances = cell.run("qselect", "-q", "*@" + HostName.get()).out();
    String ofHost = cell.run("qconf", "-sconf", HostName.get()).out();
    cell.run("qconf", "-sconf").outOrFail();
    List<String> faults = new ArrayList<>();
    for (String queue : instances.lines().toList()) {
      String ofQueue = cell.run("qconf", "-sq", queue).outOrFail();
      for (String kind : List.of("prolog", "epilog")) {
        if (!setting(ofQueue, kind)
            .or(() -> setting(ofHost, kind))
            .orElse("")
            .contains(hook(site).toString())) {
          faults.add("the " + kind + " of " + queue + " is not gpuacct's" + fix);
        }
      }
    }
    if (!setting(ofHost, "shepherd_cmd").orElse("").equals(wrapper(site).toString())) {
      faults.add("the shepherd_cmd of this host is not gpuacct's" + fix);
    }
    looseEnvironments(site, cell).ifPresent(faults::add);
    if (!Files.isExecutable(hook(site))) {
      faults.add(hook(site) + " is missing" + fix);
    } else if (!withoutExports(LineEdits.lines(hook(site)).stream())
        .equals(withoutExports(fill("hook.bash", site, cell).lines()))) {
      faults.add(hook(site) + " is for other settings or another version" + fix);
    }
    return faults;
  }

  /** The prolog would take their GPUs for free ones, and close them. */
  private static Optional<String> unleasedJobs(Cell cell) {
    List<String> jobs = GridEngineNode.unleasedHere(cell);
    return jobs.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "GPU jobs that gpuacct gave no GPUs run here ("
                + Units.some(jobs)
                + "); disable the host's queues with `qmod -d`, and run this again once they have ended");
  }

  /** Grid Engine does not start the ranks of such a job, so nothing can give them their GPUs. */
  private static Optional<String> looseEnvironments(Site site, Cell cell) {
    if (!site.isolate() || cell.programs().isEmpty()) {
      return Optional.empty();
    }
    return cell.run("qconf", "-spl")
        .out()
        .lines()
        .filter(
            name -> {
              String settings = cell.run("qconf", "-sp", name).out();
              return setting(settings, "control_slaves")
                      .filter("FALSE"::equalsIgnoreCase)
                      .isPresent()
                  && setting(settings, "allocation_rule").filter("$pe_slots"::equals).isEmpty()
                  && !cell.run("qselect", "-pe", name, "-q", "*@" + HostName.get()).out().isBlank();
            })
        .findFirst()
        .map(
            name ->
                "isolation would shut the ranks of the parallel environment "
                    + name
                    + " out of their GPUs; set its control_slaves to TRUE, or run `gpuacct setup gridengine --no-isolation`");
  }

  /** An execd that cannot see its shepherd_cmd starts no job. */
  private static Optional<String> closedFolders(Site site) {
    return Disk.closedAbove(wrapper(site)).stream()
        .findFirst()
        .map(
            folder ->
                "Grid Engine's admin_user must be able to see "
                    + wrapper(site)
                    + "; run chmod o+x "
                    + folder);
  }

  /** Outside the agent's own folder, which is closed. */
  private static Path wrapper(Site site) {
    return site.folder().resolveSibling("gridengine-shepherd");
  }

  /** Those depend on the shell from which `setup` was run. */
  private static List<String> withoutExports(Stream<String> lines) {
    return lines.map(String::strip).filter(line -> !line.startsWith("export ")).toList();
  }

  private static Optional<String> setting(String configuration, String key) {
    return Pattern.compile("(?m)^" + key + " +(?!(?i:NONE)$)(\\S.*)")
        .matcher(configuration.replace("\\\n", ""))
        .results()
        .map(line -> line.group(1))
        .findFirst();
  }

  private static Path hook(Site site) {
    return site.folder().resolve("gridengine-hook");
  }

  private static List<String> notes(Site site) {
    List<String> notes =
        new ArrayList<>(List.of(site.writeBackNote("in Grid Engine's accounting")));
    notes.add(
        site.isolate()
            ? "isolation is on: only a job's own GPUs open to it, and none to logins; --no-isolation switches it off"
            : "isolation is off, so a job that resets its variable can use any GPU; device files that were closed stay so until `chmod 666`");
    notes.add(
        "pipe the output into sh on this host, as a manager, start the agent, and check with `gpuacct doctor`; do the same on every GPU host, and again after giving a queue a hook of its own");
    return notes;
  }

  private static String plain(Object value) {
    if (!value.toString().matches(PLAIN)) {
      throw new Failure(
          "a prolog cannot take '"
              + value
              + "'; use paths of letters, digits and -_.+ in GPUACCT_HOME and SGE_ROOT");
    }
    return value.toString();
  }

  private static String fill(String template, Site site, Cell cell) {
    List<String> variables =
        new ArrayList<>(
            List.of("SGE_ROOT=" + plain(cell.root()), "SGE_CELL=" + plain(cell.name())));
    Stream.of("SGE_QMASTER_PORT", "SGE_EXECD_PORT")
        .filter(name -> System.getenv(name) != null)
        .forEach(name -> variables.add(name + "=" + plain(System.getenv(name))));
    Map<String, String> values =
        Map.of(
            "@FOLDER@",
            plain(site.folder()),
            "@HOOK@",
            plain(hook(site)),
            "@WRAPPER@",
            plain(wrapper(site)),
            "@SHEPHERD@",
            template.equals("shepherd.bash") ? plain(cell.shepherd()) : "",
            "@ISOLATE@",
            String.valueOf(site.isolate()),
            "@WRITE_BACK@",
            String.valueOf(site.writeBack()),
            "@PATH@",
            cell.unwrappedPrograms().map(folder -> plain(folder) + ":").orElse("")
                + "/usr/bin:/bin:/usr/sbin:/sbin",
            "@CELL@",
            String.join(" ", variables));
    try (InputStream in = requireNonNull(GridEngineSetup.class.getResourceAsStream(template))) {
      return Pattern.compile("@[A-Z_]+@")
          .matcher(new String(in.readAllBytes(), UTF_8))
          .replaceAll(name -> requireNonNull(values.get(name.group())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
