package org.gpuacct.agent;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.TokenFile;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;

/**
 * What an agent needs to know.
 *
 * @param token the file with this host's token; null on the server's own host
 * @param node the scheduler's name for this host; null to ask the scheduler
 * @param exporter the URL of the site's exporter, for what the driver does not tell
 */
public record AgentSettings(
    Site site,
    Path serverSocket,
    @Nullable Path token,
    long intervalMs,
    long spoolLimitBytes,
    @Nullable String node,
    @Nullable String exporter,
    boolean steward) {
  /** It holds a week of 8 GPUs' samples. */
  public static final long USUAL_SPOOL_LIMIT_MB = 256;

  Endpoint server() {
    return token != null
        ? new TokenFile(token)
        : Schedulers.platform().hostsServer().orElseGet(() -> new LocalEndpoint(serverSocket));
  }

  List<String> toArguments() {
    return List.of(
        site.folder().toString(),
        String.valueOf(site.writeBack()),
        requireNonNullElse(site.field(), ""),
        serverSocket.toString(),
        token == null ? "" : token.toString(),
        String.valueOf(intervalMs),
        String.valueOf(spoolLimitBytes),
        requireNonNullElse(node, ""),
        requireNonNullElse(exporter, ""),
        String.valueOf(steward));
  }

  static AgentSettings fromArguments(List<String> arguments) {
    Iterator<String> words = arguments.iterator();
    return new AgentSettings(
        new Site(Path.of(words.next()), Boolean.parseBoolean(words.next()), optional(words.next())),
        Path.of(words.next()),
        Optional.ofNullable(optional(words.next())).map(Path::of).orElse(null),
        Long.parseLong(words.next()),
        Long.parseLong(words.next()),
        optional(words.next()),
        optional(words.next()),
        Boolean.parseBoolean(words.next()));
  }

  private static @Nullable String optional(String word) {
    return word.isEmpty() ? null : word;
  }
}
