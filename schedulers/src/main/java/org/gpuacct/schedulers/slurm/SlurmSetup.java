package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Programs;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.LineEdits;
import org.gpuacct.schedulers.Setup;
import org.gpuacct.schedulers.Site;

/** Installs the hook, and words the lines for slurm.conf. A second run finds nothing to add. */
final class SlurmSetup implements Hooks {
  private static final String COMMENT = "# gpuacct: ";
  private static final String FLAGS_COMMENT =
      COMMENT + "run the Prolog when GPUs are granted, not at the first step.";
  private static final String MARK = "# gpuacct's Slurm hook.";
  private static final List<String> KEYS = List.of("Prolog", "Epilog");
  private static final Pattern VERSION = Pattern.compile("(\\d\\d\\.\\d\\d)\\.\\d");

  /** From this release on, a second Prolog line adds to the first instead of replacing it. */
  private static final String ADDS_HOOKS_SINCE = "24.05";

  @Override
  public Setup install(Site site) {
    String writeBack = site.writeBackNote("in its " + Comments.field(site));
    try {
      Optional<Path> file = SlurmConf.find();
      SlurmConf conf = file.isPresent() ? SlurmConf.read(file.get()) : new SlurmConf(Map.of());
      Plan plan = plan(conf, addsHooks());
      byte[] hook = hook(site.events()).getBytes(UTF_8);
      for (Path place : plan.files()) {
        write(place, hook);
      }
      List<String> notes = new ArrayList<>();
      if (file.isEmpty()) {
        notes.add(
            "no slurm.conf was found; if yours sets Prolog, Epilog or PrologFlags, name it in SLURM_CONF and run this again");
      }
      notes.add(
          "installed the hook as "
              + plan.files().stream().map(Path::toString).collect(Collectors.joining(" and "))
              + "; do the same on every GPU node");
      notes.addAll(plan.notes());
      notes.add(writeBack);
      notes.add(
          plan.lines().isEmpty()
              ? "slurm.conf already has all that gpuacct needs"
              : "add the output to the end of slurm.conf, restart slurmctld and slurmd, start the agent, and check with `gpuacct doctor`");
      // The empty line is for a slurm.conf that does not end in a newline.
      return new Setup(
          plan.lines().isEmpty() ? "" : "\n" + String.join("\n", plan.lines()) + "\n", notes);
    } catch (IOException e) {
      throw new Failure(
          "the Slurm hook cannot be installed ("
              + Failure.reason(e)
              + "); run this as root, with a readable slurm.conf",
          e);
    }
  }

  /** Every glob still matches a program once the hook files are gone. */
  @Override
  public Setup undo(Site site) {
    Path file =
        SlurmConf.find()
            .orElseThrow(() -> new Failure("no slurm.conf was found; name it in SLURM_CONF"));
    try {
      SlurmConf conf = SlurmConf.read(file);
      Set<Path> hooks = new LinkedHashSet<>();
      for (String key : KEYS) {
        ownHook(key, "").ifPresent(hooks::add);
        for (String glob : conf.all(key)) {
          ownHook(key, glob).ifPresent(hooks::add);
        }
      }
      String script =
          undoScript(file, conf)
              + hooks.stream().map(LineEdits::removal).collect(Collectors.joining());
      return new Setup(
          script,
          List.of(
              script.isEmpty()
                  ? "this host has no hook, and " + file + " no lines, of gpuacct's"
                  : "pipe the output into sh, here and on every GPU node, and restart slurmctld and slurmd"));
    } catch (IOException e) {
      throw new Failure(
          "the Slurm hook cannot be found (" + Failure.reason(e) + "); run this as root", e);
    }
  }

  /** A line that has taken the place of the site's own gets that one's text back. */
  static String undoScript(Path file, SlurmConf conf) {
    Map<String, String> edits = new HashMap<>();
    for (String key : KEYS) {
      for (String glob : conf.all(key)) {
        HookPlace.siteOf(glob)
            .ifPresent(
                own ->
                    edits.put(
                        key + "=" + glob,
                        own.isEmpty() || conf.all(key).contains(own) ? "" : key + "=" + own));
      }
    }
    List<String> lines = LineEdits.lines(file);
    int at = lines.indexOf(FLAGS_COMMENT) + 1;
    if (at > 0 && at < lines.size() && lines.get(at).matches("PrologFlags=(.*,)?Alloc")) {
      String own = lines.get(at).replaceFirst("(PrologFlags=|,)Alloc$", "");
      edits.put(lines.get(at), conf.all("PrologFlags").size() > 1 ? "" : own);
    }
    return LineEdits.command(
        file, line -> line.startsWith(COMMENT) ? "" : edits.getOrDefault(line, line));
  }

  @Override
  public List<String> faults(Site site) {
    SlurmConf live = SlurmConf.ofController();
    Plan plan = plan(live, addsHooks());
    if (!plan.lines().isEmpty()) {
      return List.of(
          "the running Slurm lacks "
              + plan.lines().stream()
                  .filter(line -> !line.startsWith(COMMENT))
                  .map(line -> line.split("=", 2)[0])
                  .collect(Collectors.joining(", "))
              + " for gpuacct; add what `gpuacct setup slurm` prints to slurm.conf, and restart slurmctld and slurmd");
    }
    return plan.files().stream()
        .filter(file -> !isCurrent(file, site))
        .map(
            file ->
                file
                    + " is missing, or is for another folder or version; run `gpuacct setup slurm` on this host")
        .toList();
  }

  private static boolean isCurrent(Path file, Site site) {
    try {
      return Files.isExecutable(file) && Files.readString(file).equals(hook(site.events()));
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static Optional<Path> ownHook(String key, String glob) throws IOException {
    try {
      Path file = HookPlace.beside(key, glob).file();
      return Files.exists(file) && isOwn(file) ? Optional.of(file) : Optional.empty();
    } catch (Failure noHookFitsThere) {
      return Optional.empty();
    }
  }

  private static boolean isOwn(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8).contains(MARK);
  }

  record Plan(Set<Path> files, List<String> lines, List<String> notes) {}

  static Plan plan(SlurmConf conf, boolean addsHooks) {
    Plan plan = new Plan(new LinkedHashSet<>(), new ArrayList<>(), new ArrayList<>());
    for (String key : KEYS) {
      HookPlace place = addsHooks ? HookPlace.BESIDE_TRUE : HookPlace.beside(key, conf.last(key));
      plan.files().add(place.file());
      if (addsHooks ? conf.all(key).contains(place.glob()) : conf.last(key).equals(place.glob())) {
        continue;
      }
      plan.lines().add(key + "=" + place.glob());
      if (!addsHooks && !conf.last(key).isEmpty()) {
        plan.notes()
            .add(
                "the new "
                    + key
                    + " line also runs "
                    + conf.last(key)
                    + "; delete the old line, or Slurm "
                    + ADDS_HOOKS_SINCE
                    + " and later will run that twice");
      }
    }
    if (!plan.lines().isEmpty()) {
      plan.lines()
          .addFirst(
              COMMENT
                  + "each glob matches its hook and a program that all nodes have, so a node without it is not drained.");
    }
    String flags = conf.last("PrologFlags");
    if (Stream.of(flags.split(",", -1)).noneMatch("Alloc"::equalsIgnoreCase)) {
      plan.lines().add(FLAGS_COMMENT);
      plan.lines().add("PrologFlags=" + (flags.isEmpty() ? "" : flags + ",") + "Alloc");
      if (!flags.isEmpty()) {
        plan.notes()
            .add(
                "the new PrologFlags line keeps "
                    + flags
                    + "; delete the old line, or Slurm's daemons will warn of it");
      }
    }
    return plan;
  }

  private static boolean addsHooks() {
    return Stream.of("slurmd", "sinfo")
        .filter(program -> Programs.find(program).isPresent())
        .findFirst()
        .map(program -> VERSION.matcher(SlurmCommands.run(program, "-V").out()))
        .filter(version -> version.find() && version.group(1).compareTo(ADDS_HOOKS_SINCE) >= 0)
        .isPresent();
  }

  private static String hook(Path eventsFolder) throws IOException {
    try (InputStream template = requireNonNull(SlurmSetup.class.getResourceAsStream("hook.sh"))) {
      return new String(template.readAllBytes(), UTF_8)
          .replace("@EVENTS@", eventsFolder.toString().replace("'", "'\\''"));
    }
  }

  /**
   * The draft lies outside every glob and is complete first, since a bad hook would drain the node.
   */
  private static void write(Path file, byte[] hook) throws IOException {
    if (Files.exists(file) && !isOwn(file)) {
      throw new Failure(file + " exists and is not gpuacct's; rename it and run this again");
    }
    Disk.openFolder(requireNonNull(file.getParent()));
    Disk.replace(file, hook, "rwxr-xr-x");
  }
}
