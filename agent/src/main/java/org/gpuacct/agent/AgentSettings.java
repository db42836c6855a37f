package org.gpuacct.agent;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an agent needs to know.
 *
 * @param node the scheduler's name for this host; null to ask the scheduler
 */
public record AgentSettings(
    Path folder,
    Path serverSocket,
    long intervalMs,
    long spoolLimitBytes,
    @Nullable String node,
    boolean steward) {

  /** Where the hooks leave their events. */
  public static Path eventsIn(Path folder) {
    return folder.resolve("events");
  }

  List<String> toArguments() {
    return List.of(
        folder.toString(),
        serverSocket.toString(),
        String.valueOf(intervalMs),
        String.valueOf(spoolLimitBytes),
        requireNonNullElse(node, ""),
        String.valueOf(steward));
  }

  static AgentSettings fromArguments(List<String> words) {
    return new AgentSettings(
        Path.of(words.get(0)),
        Path.of(words.get(1)),
        Long.parseLong(words.get(2)),
        Long.parseLong(words.get(3)),
        words.get(4).isEmpty() ? null : words.get(4),
        Boolean.parseBoolean(words.get(5)));
  }
}
