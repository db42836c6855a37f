package org.gpuacct.schedulers.gridengine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.schedulers.Pairs;
import org.jspecify.annotations.Nullable;

/** Follows the accounting file, which is the only record of a job that has ended. */
final class Accounting {
  /** A new steward reads this much of the file's end: some 100,000 jobs. */
  private static final long MAX_READ_BYTES = 32 << 20;

  /** Those of the oldest releases. Later ones add more. */
  static final int FIELDS = 43;

  private final Path file;
  private final String cluster;
  private final List<JobFacts> recent = new ArrayList<>();
  private long position;
  private @Nullable Object fileKey;

  Accounting(Path file, String cluster) {
    this.file = file;
    this.cluster = cluster;
  }

  List<JobFacts> endedSince(long sinceMs, GpuComplex complex) throws IOException {
    BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
    boolean wasRotated =
        attributes.size() < position || !Objects.equals(attributes.fileKey(), fileKey);
    position = Math.max(wasRotated ? 0 : position, attributes.size() - MAX_READ_BYTES);
    fileKey = attributes.fileKey();
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(position);
      byte[] bytes = in.readNBytes((int) MAX_READ_BYTES);
      int wholeBytes = new String(bytes, ISO_8859_1).lastIndexOf('\n') + 1;
      position += wholeBytes;
      for (String line : new String(bytes, 0, wholeBytes, UTF_8).split("\n", -1)) {
        parse(line.split(":", -1), cluster, complex)
            .filter(job -> requireNonNull(job.endMs()) >= sinceMs)
            .ifPresent(recent::add);
      }
    }
    recent.removeIf(job -> requireNonNull(job.endMs()) < sinceMs);
    return List.copyOf(recent);
  }

  /**
   * Empty for a run that never started, and for a task of `qrsh -inherit`, which is part of one.
   */
  static Optional<JobFacts> parse(String[] cells, String cluster, GpuComplex complex) {
    if (cells.length < FIELDS || cells[0].startsWith("#") || !cells[41].equals("NONE")) {
      return Optional.empty();
    }
    long startMs = timeMs(cells[9]);
    Matcher request =
        Pattern.compile("(?:^| )-l (?:\\S*,)?" + Pattern.quote(complex.name()) + "=([^, ]+)")
            .matcher(cells[39]);
    int gpus = complex.count(request.find() ? request.group(1) : null, Pairs.count(cells[34]));
    if (startMs <= 0 || gpus == 0) {
      return Optional.empty();
    }
    return Optional.of(
        new JobFacts(
            GridEngine.attempt(
                cluster, GridEngine.id(cells[5], cells[35]), cells[3], cells[31], cells[0], gpus),
            cells[4],
            state(cells[11], cells[12]),
            startMs,
            Math.max(startMs, timeMs(cells[10]))));
  }

  /**
   * There is no state, only the step that failed and the exit status. `qdel` kills with signal 9.
   */
  private static JobState state(String failed, String exitStatus) {
    return switch (failed) {
      case "0" -> exitStatus.equals("0") ? JobState.COMPLETED : JobState.FAILED;
      case "24", "25" -> JobState.REQUEUED;
      case "37" -> JobState.TIMEOUT;
      case "100" -> exitStatus.equals("137") ? JobState.CANCELLED : JobState.FAILED;
      default -> JobState.FAILED;
    };
  }

  /**
   * Open Cluster Scheduler writes microseconds, Univa's releases milliseconds, and the others
   * seconds.
   */
  static long timeMs(String cell) {
    return requireNonNullElse(Pairs.number(cell.length() == 16 ? cell.substring(0, 13) : cell), 0L)
        * (cell.length() > 11 ? 1 : 1000);
  }
}
