package org.gpuacct.schedulers.pbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.LineEdits;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;

/** Writes the hook's file, and words the commands for qmgr. They can be applied again. */
final class PbsSetup implements Hooks {
  private static final List<String> RESOURCES =
      List.of(
          "gpu_pct type=float",
          "gpu_busy_seconds type=float",
          "gpu_measured_seconds type=float",
          "gpu_energy_joules type=long",
          "gpu_memory_peak type=string",
          "gpu_host_pct type=string");

  /** It runs the site's own script. */
  private static final String EPILOGUE_HOOK = "gpuacct_epilogue";

  /** A server on which suspended jobs give back only some other resources. */
  private static final Pattern KEEPS_GPUS =
      Pattern.compile("restrict_res_to_release_on_suspend = (?![^=]*\\bngpus\\b[^.=]*\\n)");

  @Override
  public SetupInstructions install(Site site) {
    Path file = site.folder().resolve("pbs-hook.py");
    if (!file.toString().matches("[\\w/.+@-]+")) {
      throw new Failure(
          "qmgr cannot take the path "
              + file
              + "; set GPUACCT_HOME to one of letters, digits and -_.+@");
    }
    try {
      Disk.replace(file, hook(site).getBytes(UTF_8));
      Disk.replace(file.resolveSibling("pbs-epilogue.py"), resource("epilogue.py").getBytes(UTF_8));
    } catch (IOException e) {
      throw new Failure(
          file + " cannot be written (" + Failure.reason(e) + "); run this as root", e);
    }

    List<String> lines = new ArrayList<>();
    List<String> notes = new ArrayList<>(List.of(site.writeBackNote("in its resources_used")));
    String server = list("server");
    lines.addAll(missingResources(site));
    if (site.writeBack()) {
      lines.addAll(loading(EPILOGUE_HOOK, file.resolveSibling("pbs-epilogue.py")));
      // It ends the script itself, by the MoM's $prologalarm.
      lines.add(
          "set hook "
              + EPILOGUE_HOOK
              + " event=\"execjob_epilogue\", order=1000, alarm=86400, fail_action=none");
    }
    lines.addAll(loading("gpuacct", file));
    lines.add(
        "set hook gpuacct event=\"execjob_begin,exechost_periodic,execjob_end,execjob_abort"
            + (KEEPS_GPUS.matcher(server).find() ? "" : ",execjob_postsuspend,execjob_preresume")
            + (site.writeBack() ? ",execjob_epilogue\"" : "\""));
    // PBS takes a frequency only once the hook has a periodic event. The hook runs late: it needs
    // the cgroups hook's choice, and its failure must skip none of the site's.
    lines.add("set hook gpuacct order=999, alarm=30, freq=30, fail_action=none");
    if (!site.writeBack()) {
      lines.addAll(deleting(EPILOGUE_HOOK));
    }
    if (!server.isEmpty() && !server.contains("job_history_enable = True")) {
      notes.add(
          "job history is off, so jobs will have the state `ended`; `qmgr -c 'set server job_history_enable=true'` gives them their real one");
    }
    notes.add(
        "pipe the output into qmgr on this host, and run gpuacct's agent on every GPU host with its data in "
            + site.folder().getParent());
    return new SetupInstructions(String.join("\n", lines) + "\n", notes);
  }

  @Override
  public SetupInstructions undo(Site site) {
    String lines =
        Stream.of("gpuacct", EPILOGUE_HOOK)
            .flatMap(name -> deleting(name).stream())
            .map(line -> line + "\n")
            .collect(Collectors.joining());
    return new SetupInstructions(
        lines,
        List.of(
            lines.isEmpty()
                ? "PBS shows no hook gpuacct; it shows hooks only to root on its server's host"
                : "pipe the output into qmgr; the resources stay, since jobs in the history have them"));
  }

  private static List<String> loading(String hook, Path file) {
    String load = "import hook " + hook + " application/x-python default " + file;
    return serversHook(hook).isEmpty() ? List.of("create hook " + hook, load) : List.of(load);
  }

  private static List<String> deleting(String hook) {
    return serversHook(hook).isEmpty() ? List.of() : List.of("delete hook " + hook);
  }

  /** A MoM has a copy of each hook. Only the server's own host may ask for them. */
  @Override
  public List<String> faults(Site site) {
    Optional<Path> copy =
        PbsConf.momFolder().map(mom -> mom.resolve("hooks/gpuacct.PY")).filter(Files::exists);
    String fix = "; on PBS's server, run `gpuacct setup pbs | qmgr`";
    if (copy.isPresent()
        && !LineEdits.lines(copy.get()).equals(hook(site).lines().map(String::strip).toList())) {
      return List.of(
          "the hook gpuacct is for another folder, write_back setting or version than this host's"
              + fix);
    }
    String settings =
        copy.map(script -> String.join("\n", LineEdits.lines(script.resolveSibling("gpuacct.HK"))))
            .orElseGet(() -> serversHook("gpuacct"));
    if (settings.isEmpty()) {
      return List.of("this host has no hook gpuacct" + fix);
    }
    return settings.replace(" ", "").contains("enabled=false")
        ? List.of(
            "the hook gpuacct is switched off; on PBS's server, run `qmgr -c 'set hook gpuacct enabled=true'`")
        : List.of();
  }

  private static String hook(Site site) {
    return resource("hook.py")
        .replace("@FOLDER@", site.folder().toString())
        .replace("WRITE_BACK = True", "WRITE_BACK = " + (site.writeBack() ? "True" : "False"));
  }

  private static String resource(String name) {
    try (InputStream file = requireNonNull(PbsSetup.class.getResourceAsStream(name))) {
      return new String(file.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String serversHook(String name) {
    String listed = list("hook " + name);
    return listed.contains("Hook " + name + "\n") ? listed : "";
  }

  /** Empty where no server answers, as in a node's image. */
  private static String list(String what) {
    try {
      return PbsCommands.SYSTEM.run("qmgr", List.of("-c", "list " + what)).out();
    } catch (Failure noQmgr) {
      return "";
    }
  }

  private static List<String> missingResources(Site site) {
    List<String> lines = new ArrayList<>();
    String defined = list("resource");
    for (String resource : site.writeBack() ? RESOURCES : List.<String>of()) {
      String[] parts = resource.split(" type=", 2);
      if (!defined.contains("Resource " + parts[0] + "\n")) {
        lines.add("create resource " + resource + ", flag=r");
      } else if (!Pattern.compile("Resource " + parts[0] + "\\s+type = " + parts[1] + "\n")
          .matcher(defined)
          .find()) {
        throw new Failure(
            "the resource "
                + parts[0]
                + " exists and is no "
                + parts[1]
                + "; delete it, or set write_back.enabled = false");
      }
    }
    return lines;
  }
}
