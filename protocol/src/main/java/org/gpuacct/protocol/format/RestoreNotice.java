package org.gpuacct.protocol.format;

import java.util.Optional;

/**
 * That the server's store was filled from a backup. The server says so with each acknowledgement,
 * and an agent to which it is news sends again what came after the backup.
 *
 * @param throughMs when the backup's server had last heard a node
 */
public record RestoreNotice(long atMs, long throughMs) {
  /** For how long agents keep what has been acknowledged. */
  public static final long KEPT_MS = 24 * 3_600_000;

  public String text() {
    return "ok restored " + atMs + " " + throughMs;
  }

  public static Optional<RestoreNotice> parse(String acknowledgement) {
    String[] words = acknowledgement.strip().split(" ", -1);
    return words.length == 4 && (words[2] + " " + words[3]).matches("\\d{1,18} \\d{1,18}")
        ? Optional.of(new RestoreNotice(Long.parseLong(words[2]), Long.parseLong(words[3])))
        : Optional.empty();
  }
}
