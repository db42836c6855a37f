package org.gpuacct.app.doctor;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.StartupSettings;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.PresentGpu;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.server.SiteRules;
import org.gpuacct.server.mail.MailSettings;
import org.gpuacct.server.mail.Mailer;

/**
 * Checks what this host has, and skips what its part in the cluster does not need. Nothing is
 * changed or sent.
 */
public final class HostChecks {
  private static final long LEAST_FREE_BYTES = 64 << 20;
  private static final String DRIVERS_FIX =
      "install the driver, or name its folder in LD_LIBRARY_PATH (for the units, in /etc/gpuacct/environment)";
  private static final Check.Verdict NEEDS_ROOT = Check.skipped("only root can check this");

  private final Config config;
  private final SchedulerKind scheduler;
  private final boolean hasGpus;
  private final Path agent;
  private final Path server;

  private HostChecks(Config config, SchedulerKind scheduler, boolean hasGpus) {
    this.config = config;
    this.scheduler = scheduler;
    this.hasGpus = hasGpus;
    agent = config.site().folder();
    server = config.home().serverFolder();
  }

  public static List<Check> make(Config config, SchedulerKind scheduler, GpuCheck.All drivers) {
    List<GpuCheck> gpus = drivers.gpuChecks();
    HostChecks host =
        new HostChecks(
            config, scheduler, gpus.stream().anyMatch(gpu -> gpu.uuid() != null || gpu.fails()));
    List<Check> checks =
        new ArrayList<>(
            List.of(
                Check.of("configuration", host::configuration),
                Check.of("restart", host::restart),
                Check.of("permissions", host::permissions),
                Check.of("driver", () -> host.driver(gpus)),
                Check.of("hooks", host::hooks),
                Check.of("mapping", () -> host.mapping(drivers.present())),
                Check.of("agent", host::agent),
                Check.of("spool", host::spool)));
    if (host.hasScheduler()
        || config.token() != null
        || config.network().url() != null
        || Files.exists(host.agent)
        || Files.exists(host.server)) {
      checks.addAll(ServerChecks.make(config, host.hasScheduler()));
    } else {
      checks.add(
          Check.of("server", () -> Check.skipped("none is set up, and `gpuacct run` needs none")));
    }
    checks.add(Check.of("mail", host::mail));
    return checks;
  }

  private boolean hasScheduler() {
    return !scheduler.hooks().equals(Hooks.NONE);
  }

  private boolean isAgentsUser() {
    return Files.exists(agent)
        ? Files.isReadable(agent)
        : System.getProperty("user.name").equals("root");
  }

  private Check.Verdict configuration() {
    if (Files.isReadable(server) || (!Files.exists(server) && config.token() == null)) {
      SiteRules _ = config.server().rules().get();
    }
    Path file = config.home().configFile();
    return Check.ok(
        Files.exists(file) ? file.toString() : "the defaults, since there is no " + file);
  }

  private Check.Verdict restart() throws IOException {
    if (!isAgentsUser()) {
      return NEEDS_ROOT;
    }
    List<String> news = new ArrayList<>();
    for (StartupSettings daemon : StartupSettings.values()) {
      List<String> keys = daemon.changed(config);
      if (!keys.isEmpty()) {
        news.add(
            "restart the "
                + daemon.name().toLowerCase(Locale.ROOT)
                + ", which runs with another "
                + String.join(", ", keys));
      }
    }
    return news.isEmpty()
        ? Check.ok("no changed key waits for one")
        : Check.warning(String.join("; ", news));
  }

  private Check.Verdict mapping(List<PresentGpu> gpus) throws IOException {
    if (!hasScheduler() || !hasGpus) {
      return Check.skipped("only a scheduler's GPU nodes need one");
    }
    if (!isAgentsUser()) {
      return NEEDS_ROOT;
    }
    Optional<String> found = scheduler.hooks().checkMapping(config.node(), gpus);
    return scheduler
        .hooks()
        .doubtMapping(config.node())
        .map(doubt -> Check.warning(found.orElse("") + "; but " + doubt))
        .or(() -> found.map(Check::ok))
        .orElse(Check.skipped(scheduler.name() + " names GPUs as the drivers do"));
  }

  private Check.Verdict permissions() throws IOException {
    List<String> faults = new ArrayList<>();
    for (Path path : List.of(config.home().configFile(), config.home().data())) {
      if (Files.exists(path) && Files.getPosixFilePermissions(path).contains(OTHERS_WRITE)) {
        faults.add("every user can change " + path + "; run `chmod o-w` on it");
      }
    }
    for (Path folder : List.of(agent, server)) {
      if (Files.exists(folder) && Files.getPosixFilePermissions(folder).contains(OTHERS_EXECUTE)) {
        faults.add(folder + " is open to every user; run `chmod 700` on it");
      }
    }
    for (Path secret : Files.isReadable(server) ? config.serversSecrets() : List.<Path>of()) {
      PosixFileAttributes file = Files.readAttributes(secret, PosixFileAttributes.class);
      PosixFileAttributes own = Files.readAttributes(server, PosixFileAttributes.class);
      String user = own.owner().getName();
      if (file.permissions().contains(OTHERS_READ)) {
        faults.add(
            "every user can read " + secret + "; run `chmod o-rwx` on it, and change the secret");
      } else if (!user.equals("root") && !mayUse(own, secret, GROUP_READ, OTHERS_READ)) {
        faults.add(
            "the server runs as "
                + user
                + ", and "
                + secret
                + " is neither that user's nor its group's; run `chown "
                + user
                + "` on it");
      }
      for (Path above = secret.getParent();
          above != null && !user.equals("root");
          above = above.getParent()) {
        if (!mayUse(own, above, GROUP_EXECUTE, OTHERS_EXECUTE)) {
          faults.add(
              "the server runs as "
                  + user
                  + ", who cannot enter "
                  + above
                  + "; move "
                  + secret
                  + " beside the configuration");
        }
      }
    }
    return Check.unless(faults, "no data or secret is open to other users");
  }

  /** Whether the owner of the server's folder has a right. */
  private static boolean mayUse(
      PosixFileAttributes own, Path path, PosixFilePermission ofGroup, PosixFilePermission ofOthers)
      throws IOException {
    PosixFileAttributes file = Files.readAttributes(path, PosixFileAttributes.class);
    return file.owner().equals(own.owner())
        || file.permissions().contains(file.group().equals(own.group()) ? ofGroup : ofOthers);
  }

  /** PCI's class 0302 is that of GPUs with no display, whoever made them. */
  private static boolean hasCards() {
    File[] devices = Sysfs.at("/sys/bus/pci/devices").listFiles();
    return devices != null
        && Stream.of(devices).anyMatch(device -> Sysfs.text(device, "class").startsWith("0x0302"));
  }

  private Check.Verdict driver(List<GpuCheck> gpus) {
    if (!hasGpus && hasCards()) {
      throw new Failure("this host has GPUs, and no driver reads them; " + DRIVERS_FIX);
    }
    if (!hasGpus && isAgentsUser() && scheduler.hooks().expectsGpus(config.node())) {
      throw new Failure(
          scheduler.name() + " hands out GPUs here, and no driver shows any; " + DRIVERS_FIX);
    }
    if (!hasGpus && Files.exists(agent.resolve("gpus"))) {
      throw new Failure(
          "no GPU is found now, though "
              + agent.resolve("gpus")
              + " lists some; "
              + DRIVERS_FIX
              + "; delete that file if they are gone for good");
    }
    return !hasGpus
        ? Check.skipped("no GPU was found; if this host has some, " + DRIVERS_FIX)
        : Check.unless(
            gpus.stream()
                .filter(GpuCheck::fails)
                .map(
                    gpu ->
                        gpu.name()
                            + " gives no readings, as said above; see the kernel's log, and run `gpuacct agent pause` before a reset")
                .toList(),
            Units.count(gpus.stream().filter(gpu -> gpu.uuid() != null).count(), "GPU")
                + " can be read");
  }

  private Check.Verdict hooks() {
    if (!hasScheduler()) {
      return Check.skipped(
          "no scheduler was found; if this host has one, put its commands on the PATH");
    }
    if (!hasGpus) {
      return Check.skipped("only GPU nodes need them");
    }
    if (!isAgentsUser()) {
      return NEEDS_ROOT;
    }
    List<String> faults;
    try {
      faults = scheduler.hooks().faults(config.site());
    } catch (Failure e) {
      throw new Failure(
          scheduler.name()
              + " cannot be asked ("
              + e.getMessage()
              + "); start its daemons, and try again",
          e);
    }
    return Check.unless(faults, "the running " + scheduler.name() + " has them");
  }

  private Check.Verdict agent() throws IOException {
    if (!Files.exists(agent.resolve("lock")) && !(hasGpus && hasScheduler())) {
      return Check.skipped("this host needs none");
    }
    if (!isAgentsUser()) {
      return NEEDS_ROOT;
    }
    if (!Disk.isClaimed(agent)) {
      throw new Failure(
          "none runs; run `systemctl enable --now gpuacct-agent` (or gpuacct-steward), or `gpuacct up`");
    }
    if (hasGpus && !Files.exists(agent.resolve("gpus"))) {
      return Check.warning(
          "it has read no GPU yet, though this command can; restart it with the same LD_LIBRARY_PATH");
    }
    return new Pause(agent).untilMs(Clocks.SYSTEM.wallMs()).isPresent()
        ? Check.warning("it is paused; `gpuacct agent resume` ends that")
        : Check.ok("it runs");
  }

  private Check.Verdict spool() throws IOException {
    if (!Files.exists(agent)) {
      return Check.skipped("no agent has run here");
    }
    if (!isAgentsUser()) {
      return NEEDS_ROOT;
    }
    Path spool = agent.resolve("spool");
    long bytes =
        Files.exists(spool)
            ? Disk.list(spool).stream().mapToLong(file -> file.toFile().length()).sum()
            : 0;
    String holds =
        "it holds " + Units.bytes(bytes) + " of " + Units.bytes(config.spoolLimitBytes());
    if (agent.toFile().getFreeSpace() < LEAST_FREE_BYTES) {
      throw new Failure(
          "the disk of "
              + agent
              + " has only "
              + Units.bytes(agent.toFile().getFreeSpace())
              + " free; make room");
    }
    if (bytes > config.spoolLimitBytes() * 0.8) {
      throw new Failure(
          holds
              + ", and then drops its oldest samples; mend the way to the server, or raise agent.spool_limit_mb");
    }
    return Check.ok(holds);
  }

  /** A site that has no rule and asks for no report may well have no mail server. */
  private Check.Verdict mail() {
    if (!Files.exists(server)) {
      return Check.skipped("only the server's host sends any");
    }
    if (!Files.isReadable(server)) {
      return NEEDS_ROOT;
    }
    MailSettings mail = config.rules().mail();
    if (!mail.isEnabled()) {
      return Check.skipped("mail.enabled is false");
    }
    try {
      return Check.ok(new Mailer(() -> mail).probe() + " answers; no mail was sent");
    } catch (Failure e) {
      String fault = "no mail can be sent (" + e.getMessage() + "); set mail.smtp and its login";
      return config.wantsMail() ? Check.unless(List.of(fault), "") : Check.warning(fault);
    }
  }
}
