package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.LineEdits;
import org.gpuacct.schedulers.PresentGpu;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/**
 * Installs the hook, and sets it in slurm.conf or words the lines for that. A second run finds
 * nothing to do.
 */
final class SlurmSetup implements Hooks {
  private static final String MARK = "# gpuacct's Slurm hook.";
  private static final Path OWN_OUTPUT = Path.of("/proc/self/fd/1");

  /** From this release on, a second Prolog line adds to the first instead of replacing it. */
  private static final String ADDS_HOOKS_SINCE = "24.05";

  private static final String THEN =
      "restart slurmctld and slurmd, start the agent, and check with `gpuacct doctor`";

  /**
   * Lines that are only appended to slurm.conf would be in the wrong place, or stand there twice.
   */
  @Override
  public SetupInstructions install(Site site) {
    Optional<Path> file = SlurmConf.find();
    try {
      if (file.isPresent()
          && Files.isRegularFile(OWN_OUTPUT)
          && Files.isSameFile(OWN_OUTPUT, file.get())) {
        return applyToOutput(site, file.get());
      }
      SlurmConf conf = file.isPresent() ? SlurmConf.read(file.get()) : SlurmConf.empty();
      HookPlan plan = HookPlan.of(conf, addsHooks());
      List<String> notes = new ArrayList<>();
      if (file.isEmpty()) {
        notes.add(
            "no slurm.conf was found; if yours sets Prolog, Epilog or PrologFlags, name it in SLURM_CONF and run this again");
      }
      notes.addAll(writeHooks(plan, site));
      StringBuilder lines = new StringBuilder();
      for (HookPlan.Change change : plan.changes()) {
        lines.append(change.comment()).append('\n').append(change.setting()).append('\n');
        placing(change, conf).ifPresent(notes::add);
      }
      notes.add(
          lines.isEmpty()
              ? "slurm.conf already has all that gpuacct needs"
              : "add the output to "
                  + (plan.changes().stream().anyMatch(change -> placing(change, conf).isPresent())
                      ? "slurm.conf as said above"
                      : "the end of slurm.conf")
                  + ", or have --apply make all these changes; then "
                  + THEN);
      // The empty line is for a slurm.conf that does not end in a newline.
      return new SetupInstructions(lines.isEmpty() ? "" : "\n" + lines, notes);
    } catch (IOException e) {
      throw notInstalled(e);
    }
  }

  @Override
  public SetupInstructions apply(Site site) {
    Path file = controllersConf().orElse(null);
    if (file == null) {
      throw new Failure(
          "this host does not have the controller's slurm.conf; run this on the controller's host, or name the file in SLURM_CONF, and on the GPU nodes run it without --apply");
    }
    try {
      ConfEditor editor = new ConfEditor(file);
      boolean addsHooks = addsHooks();
      if (!HookPlan.of(editor.settings(), addsHooks).changes().isEmpty()
          || hasOwnLineTwice(editor.settings(), addsHooks)) {
        editor.undo();
      }
      HookPlan plan = HookPlan.of(editor.settings(), addsHooks);
      List<String> notes = writeHooks(plan, site);
      for (HookPlan.Change change : plan.changes()) {
        editor.make(change);
      }
      List<Path> changed = editor.save();
      changed.forEach(
          one ->
              notes.add(
                  "changed " + one + ", and kept the old one as " + ConfEditor.backupOf(one)));
      notes.add(
          changed.isEmpty()
              ? file + " already has all that gpuacct needs"
              : "copy the change to the hosts that have a slurm.conf of their own; then " + THEN);
      return new SetupInstructions("", notes);
    } catch (IOException e) {
      throw notInstalled(e);
    }
  }

  /** Every glob still matches a program once the hook files are gone. */
  @Override
  public SetupInstructions undo(Site site) {
    Optional<Path> own = controllersConf();
    Path file =
        own.or(SlurmConf::find)
            .orElseThrow(() -> new Failure("no slurm.conf was found; name it in SLURM_CONF"));
    try {
      SlurmConf conf = SlurmConf.read(file);
      Set<Path> hooks = new LinkedHashSet<>();
      for (String key : HookPlan.KEYS) {
        ownHook(key, "").ifPresent(hooks::add);
        for (String glob : conf.all(key)) {
          ownHook(key, glob).ifPresent(hooks::add);
        }
      }
      String script =
          (own.isPresent() ? undoScript(conf) : "")
              + hooks.stream().map(LineEdits::removal).collect(Collectors.joining());
      return new SetupInstructions(
          script,
          List.of(
              script.isEmpty()
                  ? "this host has no hook, and " + file + " no lines, of gpuacct's"
                  : "pipe the output into sh, on the controller's host and on every GPU node, and restart slurmctld and slurmd"));
    } catch (IOException e) {
      throw new Failure(
          "the Slurm hook cannot be found (" + Failure.reason(e) + "); run this as root", e);
    }
  }

  static String undoScript(SlurmConf conf) {
    return conf.files().stream()
        .map(file -> LineEdits.command(file, ConfEditor.undoing(conf, LineEdits.lines(file))))
        .collect(Collectors.joining());
  }

  @Override
  public List<String> faults(Site site) {
    SlurmConf live = SlurmConf.ofController();
    HookPlan plan = HookPlan.of(live, addsHooks());
    if (!plan.changes().isEmpty()) {
      boolean isMisplaced =
          plan.changes().stream()
              .allMatch(change -> live.all(change.key()).contains(change.value()));
      return List.of(
          (isMisplaced
                  ? "the running Slurm has the site's own hook between gpuacct's and the job, so its time counts as the job's"
                  : "the running Slurm lacks "
                      + plan.changes().stream()
                          .map(HookPlan.Change::key)
                          .collect(Collectors.joining(", "))
                      + " for gpuacct")
              + "; run `gpuacct setup slurm --apply` on the controller's host, and restart slurmctld and slurmd");
    }
    return plan.files().stream()
        .filter(file -> !isCurrent(file, site))
        .map(
            file ->
                file
                    + " is missing, or is for another folder or version; run `gpuacct setup slurm` on this host")
        .toList();
  }

  @Override
  public Optional<String> checkMapping(@Nullable String node, List<PresentGpu> gpus) {
    GpuList list = new GpuLists().of(orOwn(node), gpus);
    List<String> files = list.entries().stream().map(GpuList.Entry::files).toList();
    if (files.isEmpty()) {
      return list.isWhole()
          ? Optional.of("Slurm hands out none here")
          : unmapped(list.whyUnknown());
    }
    for (String own : files) {
      if (gpus.stream().noneMatch(gpu -> Stream.of(own.split(",", -1)).allMatch(gpu::hasFile))) {
        return unmapped(
            "no driver shows the GPU " + own + "; see the kernel's log, or correct gres.conf");
      }
    }
    return Optional.of(
        "Slurm's GPUs, from 0 on, are "
            + files.stream()
                .map(own -> own.replaceFirst(".*,", ""))
                .collect(Collectors.joining(" ")));
  }

  @Override
  public boolean expectsGpus(@Nullable String node) {
    try {
      if (Daemons.slurmdOf(orOwn(node)).isEmpty()) {
        return false;
      }
      GpuList list = new GpuLists().of(orOwn(node), List.of());
      return !list.entries().isEmpty() || !list.isWhole();
    } catch (Failure thisHostIsNoNode) {
      return false;
    }
  }

  @Override
  public Optional<String> doubtMapping(@Nullable String node) throws IOException {
    return GpuLists.editedSinceStart(orOwn(node))
        .map(
            file ->
                file
                    + " was changed after slurmd started; if this node's lines were, restart slurmd, or jobs may be tied to the wrong GPUs");
  }

  private static String orOwn(@Nullable String node) {
    return node != null ? node : SlurmNodes.ownNames().getFirst();
  }

  private static Optional<String> unmapped(String why) {
    throw new Failure("jobs here cannot be tied to their GPUs: " + why);
  }

  /**
   * On a configless node the shell has just made the file, and an empty one stops Slurm's commands.
   */
  private SetupInstructions applyToOutput(Site site, Path output) throws IOException {
    if (Files.size(output) == 0) {
      Files.delete(output);
      Log.say("removed " + output + ", which was empty");
    }
    return apply(site);
  }

  /** Not the copy that a configless node is sent. */
  private static Optional<Path> controllersConf() {
    Optional<Path> running =
        System.getenv("SLURM_CONF") != null
            ? Optional.empty()
            : Daemons.controller().flatMap(Daemons::confOf);
    return running.or(SlurmConf::find).filter(file -> !file.equals(SlurmConf.CACHED));
  }

  private static boolean hasOwnLineTwice(SlurmConf conf, boolean addsHooks) {
    return conf.all(HookPlan.FLAGS).size() > 1
        || HookPlan.KEYS.stream()
            .map(conf::all)
            .anyMatch(
                globs ->
                    (addsHooks
                            ? globs.stream()
                                .flatMap(glob -> HookPlace.siteOf(glob).stream())
                                .count()
                            : globs.size())
                        > 1);
  }

  private static Optional<String> placing(HookPlan.Change change, SlurmConf conf) {
    if (conf.all(change.key()).contains(change.value())) {
      return Optional.of(
          "gpuacct's "
              + change.key()
              + " line is in the wrong place; delete it, and put the new one "
              + (change.place() == HookPlan.Place.FIRST ? "above" : "below")
              + " every other");
    }
    return switch (change.place()) {
      case INSTEAD_OF_THE_SITES ->
          Optional.of(
              "the new "
                  + change.key()
                  + " line keeps "
                  + conf.last(change.key())
                  + "; delete the old one");
      case FIRST ->
          conf.all(change.key()).isEmpty()
              ? Optional.empty()
              : Optional.of("the new " + change.key() + " line must stand above the site's own");
      case LAST -> Optional.empty();
    };
  }

  private static List<String> writeHooks(HookPlan plan, Site site) throws IOException {
    String writeBack = site.writeBackNote("in its " + Comments.field(site));
    for (Path place : plan.files()) {
      write(place, hook(site.events()).getBytes(UTF_8));
    }
    return new ArrayList<>(
        List.of(
            "installed the hook as "
                + plan.files().stream().map(Path::toString).collect(Collectors.joining(" and "))
                + "; `gpuacct setup slurm` does that on each other GPU node",
            writeBack));
  }

  private static Failure notInstalled(IOException fault) {
    return new Failure(
        "the Slurm hook cannot be installed ("
            + Failure.reason(fault)
            + "); run this as root, with a slurm.conf that it can use",
        fault);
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

  private static boolean addsHooks() {
    return Daemons.isAtLeast(ADDS_HOOKS_SINCE);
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
