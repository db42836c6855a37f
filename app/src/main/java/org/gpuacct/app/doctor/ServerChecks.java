package org.gpuacct.app.doctor;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpuacct.app.config.Config;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.Connection;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.HttpMessage;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.TokenFile;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.schedulers.registry.Schedulers;

/** Asks the server as this host's agent does or, with no token to read, as its commands do. */
final class ServerChecks {
  private static final long MOST_CLOCK_ERROR_S = 30;
  private static final Pattern DATE = Pattern.compile("(?i)\r\nDate: ([^\r]+)");

  private static final Check.Verdict NEEDS_STAFF =
      Check.skipped("only root or staff can check this");

  private ServerChecks() {}

  static List<Check> make(Config config, boolean hasScheduler) {
    Path token = config.token();
    boolean hasToken = hasToken(config);
    Endpoint server;
    try {
      server = endpoint(config);
    } catch (Failure e) {
      return List.of(Check.failed("token", e));
    }
    ServerApi api = new ServerApi(server);
    try {
      api.line(Route.get("health"), QueryString.NONE);
    } catch (Failure e) {
      return List.of(
          e instanceof HttpRefusal
                  || Schedulers.isPlatformChosen()
                  || token != null
                  || mayHaveServed(config.home().serverFolder())
                  || config.network().url() != null
              ? Check.failed("server", e)
              : new Check(
                  "server",
                  "failed",
                  "this host has neither a server nor a token; run `systemctl enable --now gpuacct-server` or `gpuacct up`, or put what `gpuacct token create` prints on the server's host into "
                      + config.home().configFile().resolveSibling("token")));
    }
    return List.of(
        Check.of("server", () -> Check.ok("it answers at " + server)),
        Check.of("token", () -> identity(api, hasToken)),
        Check.of("clock", () -> clock(server)),
        Check.of(
            "steward",
            () -> hasScheduler ? steward(api) : Check.skipped("this host has no scheduler")),
        Check.of("nodes", () -> nodes(api).map(ServerChecks::presence).orElse(NEEDS_STAFF)),
        Check.of("jobs", () -> nodes(api).map(ServerChecks::measurement).orElse(NEEDS_STAFF)));
  }

  static Endpoint endpoint(Config config) {
    return hasToken(config)
        ? new TokenFile(requireNonNull(config.token()))
        : Config.findServer(config.home());
  }

  /** All of them, or with a node's token its own. Empty for a caller who may see none. */
  static Optional<List<NodeStatus>> nodes(ServerApi api) {
    try {
      return Optional.of(api.list(Route.get("node-status"), QueryString.NONE, NodeStatus[].class));
    } catch (HttpRefusal notStaff) {
      return Optional.empty();
    }
  }

  private static boolean hasToken(Config config) {
    Path token = config.token();
    return token != null
        && !Schedulers.isPlatformChosen()
        && (Files.isReadable(token) || !Files.exists(token));
  }

  private static Check.Verdict presence(List<NodeStatus> nodes) {
    long heard = nodes.stream().filter(node -> node.agentHeard() != null).count();
    List<NodeStatus> lacking =
        nodes.stream()
            .filter(node -> node.problem() != null && !node.has(NodeStatus.Problem.UNMEASURED))
            .toList();
    return nodes.isEmpty()
        ? Check.skipped("no GPU node is known yet")
        : unlessAny(
            lacking,
            lacking.stream().allMatch(node -> node.has(NodeStatus.Problem.MISSING_GPUS))
                ? "see the kernel's log there, or take the GPU out of the scheduler's configuration"
                : "start gpuacct-agent there, or run `gpuacct doctor` there if it runs",
            "no agent and no GPU is missing, on " + Units.count(heard, "node"));
  }

  private static Check.Verdict measurement(List<NodeStatus> nodes) {
    List<NodeStatus> used = nodes.stream().filter(node -> node.measuredPct() != null).toList();
    double heldSeconds = used.stream().mapToDouble(NodeStatus::gpuSeconds).sum();
    double pct =
        used.stream()
                .mapToDouble(node -> node.gpuSeconds() * requireNonNull(node.measuredPct()))
                .sum()
            / heldSeconds;
    return heldSeconds == 0
        ? Check.skipped("no GPU job has run in the past day; `gpuacct doctor --job` runs one")
        : unlessAny(
            used.stream().filter(node -> node.has(NodeStatus.Problem.UNMEASURED)).toList(),
            "once that is mended, `gpuacct doctor --job` there shows it",
            Units.percent(pct) + " of the past day's GPU time was measured");
  }

  private static Check.Verdict unlessAny(List<NodeStatus> nodes, String fix, String otherwise) {
    List<String> causes = NodeStatus.causes(nodes);
    return Check.unless(
        causes.stream()
            .map(
                cause ->
                    cause + "; " + fix + (causes.size() > 1 ? "; `gpuacct nodes` lists more" : ""))
            .toList(),
        otherwise);
  }

  /**
   * A login node's token may read nothing of its own, which is another refusal than a wrong
   * token's.
   */
  private static Check.Verdict identity(ServerApi api, boolean hasToken) {
    try {
      api.line(Route.get("jobs"), QueryString.NONE.with("limit", 1));
    } catch (HttpRefusal e) {
      if (e.status() != HttpRefusal.FORBIDDEN) {
        throw e;
      }
    }
    return Check.ok(hasToken ? "the server accepts it" : "the server knows you without one");
  }

  private static Check.Verdict clock(Endpoint server) throws IOException {
    try (Connection link = server.connect()) {
      HttpMessage.write(
          link, HttpMessage.requestHead(server, "GET", Route.get("health").path()), new byte[0]);
      Matcher date = DATE.matcher(HttpMessage.read(link, 1 << 16).head());
      if (!date.find()) {
        return Check.skipped("the server's answer has no date");
      }
      long aheadS =
          Clocks.SYSTEM.wallMs() / 1000
              - OffsetDateTime.parse(date.group(1), DateTimeFormatter.RFC_1123_DATE_TIME)
                  .toEpochSecond();
      if (Math.abs(aheadS) > MOST_CLOCK_ERROR_S) {
        throw new Failure(
            "it is "
                + Math.abs(aheadS)
                + " s "
                + (aheadS > 0 ? "ahead of" : "behind")
                + " the server's; run chrony or another NTP client on both");
      }
      return Check.ok("within " + (Math.abs(aheadS) + 1) + " s of the server's");
    }
  }

  private static Check.Verdict steward(ServerApi api) {
    List<Health.OfSteward> stewards;
    try {
      stewards = api.object(Route.get("agents"), QueryString.NONE, Health.class).stewards();
    } catch (HttpRefusal notStaff) {
      return Check.skipped("only an admin on the server's host can check this");
    }
    List<String> silent =
        stewards.stream().filter(Health.OfSteward::silent).map(Health.OfSteward::cluster).toList();
    if (stewards.isEmpty() || !silent.isEmpty()) {
      throw new Failure(
          "none is heard"
              + (silent.isEmpty() ? "" : " for " + String.join(", ", silent))
              + ", so jobs get no names or final states; on one host with the scheduler's commands, run `systemctl enable --now gpuacct-steward` or `gpuacct agent --steward`");
    }
    return Check.ok(
        "heard for "
            + stewards.stream().map(Health.OfSteward::cluster).collect(Collectors.joining(", ")));
  }

  /** The packages make that folder on every host, and only its owner can list it. */
  private static boolean mayHaveServed(Path folder) {
    String[] names = folder.toFile().list();
    return names == null ? Files.exists(folder) : names.length > 0;
  }
}
