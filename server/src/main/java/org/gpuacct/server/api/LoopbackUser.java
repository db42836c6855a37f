package org.gpuacct.server.api;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jetty.server.ConnectionMetaData;

/**
 * Tells who has opened a connection from this host. Browsers send a cookie to every port of
 * localhost, so another user's notebook can get it, and must not be able to use it.
 */
final class LoopbackUser {
  private static final int UID_COLUMN = 7;

  private LoopbackUser() {}

  /** Empty for another host's, and where the kernel does not tell. */
  static Optional<String> uid(ConnectionMetaData connection) {
    if (!(connection.getRemoteSocketAddress() instanceof InetSocketAddress from
        && connection.getLocalSocketAddress() instanceof InetSocketAddress to
        && from.getAddress().isLoopbackAddress())) {
      return Optional.empty();
    }
    // Only a loopback address ends in 7F, or in the 1 of ::1, as the kernel writes them.
    Predicate<String> isItsSocket =
        Pattern.compile(
                " \\w*(?:7F|01000000):%04X \\w+:%04X 01 ".formatted(from.getPort(), to.getPort()))
            .asPredicate();
    for (String table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
      try (Stream<String> lines = Files.lines(Path.of(table))) {
        Optional<String> line = lines.filter(isItsSocket).findFirst();
        if (line.isPresent()) {
          return Optional.of(line.get().strip().split(" +", -1)[UID_COLUMN]);
        }
      } catch (IOException _) {
        // A kernel without IPv6 has no such table.
      }
    }
    return Optional.empty();
  }
}
